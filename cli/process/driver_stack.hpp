#pragma once

#include <optional>
#include <string>
#include <vector>

namespace zeshim::cli {

// Intel's driver, its compiler and perhaps a loader and a C library, unpacked in a folder.
class DriverStack {
public:
    // Throws CommandError if the folder holds no driver.
    explicit DriverStack(const std::string& dir);
    // The one that scripts/setup has unpacked, if it is there.
    static std::optional<DriverStack> from_setup();

    const std::string& dir() const { return dir_; }
    bool is_systems() const { return folders_.empty(); }
    // Whether this process gets its libraries from the stack.
    bool is_in_use() const;

    // Puts the stack into the environment, for the programs that this process starts.
    void pass_on() const;
    // After `pass_on`, replaces this process with the program if that takes the stack's dynamic
    // linker. Returns for any other, which an ordinary exec will do for.
    void enter(const std::vector<std::string>& words) const;

private:
    std::string library_path() const;

    std::string dir_;
    std::vector<std::string> folders_;  // none if these are the system's own
    std::string linker_;                // empty unless it has a C library of its own
};

enum class Input : bool { unread, was_read };

// Ends the command, which then starts anew on this stack.
struct MoveToStack {
    DriverStack stack;
    Input input = Input::unread;
};

// `arguments` are the command's own. Throws CommandError.
[[noreturn]] void restart_on(const MoveToStack& move, const std::vector<std::string>& arguments);

// The file that exec would run for this name, if it is one for a dynamic linker to start.
std::optional<std::string> dynamic_program(const std::string& name);

}  // namespace zeshim::cli
