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
    // Returns the stack that scripts/setup has unpacked, if there is one.
    static std::optional<DriverStack> from_setup();

    const std::string& dir() const { return dir_; }
    bool is_systems() const { return folders_.empty(); }
    // Returns whether this process gets its libraries from the stack.
    bool is_in_use() const;

    // Puts the stack into the environment, for the programs that this process starts.
    void pass_on() const;
    // Replaces this process with the program if that needs the stack's dynamic linker. Otherwise
    // returns, and an ordinary exec will do. Call `pass_on` first.
    void enter(const std::vector<std::string>& words) const;

private:
    std::string library_path() const;

    std::string dir_;
    std::vector<std::string> folders_;  // empty if the driver is the system's own
    std::string linker_;                // empty unless the stack has its own C library
};

enum class Input : bool { unread, was_read };

// Ends the command, which then starts anew on this stack.
struct MoveToStack {
    DriverStack stack;
    Input input = Input::unread;
};

// Starts this command again on the stack, with the same `arguments`. Throws CommandError.
[[noreturn]] void restart_on(const MoveToStack& move, const std::vector<std::string>& arguments);

// Returns the file that exec would run for this name, if it is a dynamically linked program.
std::optional<std::string> dynamic_program(const std::string& name);

}  // namespace zeshim::cli
