#pragma once

#include <unistd.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace zeshim::cli {

// Carries small plain values from a forked child to its parent. The pipe is closed on exec.
class Pipe {
public:
    Pipe();
    ~Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    template <typename Plain>
    bool send(const Plain& value) const {
        return ::write(ends_[1], &value, sizeof value) > 0;
    }

    // Returns whether a value arrived, or the sending end was closed, within this time.
    bool wait(int milliseconds) const;

    // Returns the next value, or nothing if no value is waiting or the pipe has ended.
    template <typename Plain>
    std::optional<Plain> receive() const {
        Plain value{};
        if (!wait(0) || ::read(ends_[0], &value, sizeof value) != sizeof value) return std::nullopt;
        return value;
    }

    void close_sending_end();

private:
    std::array<int, 2> ends_{};
};

// Closes this process's inherited descriptors, so that its child alone holds those pipes and locks.
void close_inherited_descriptors(int except = -1);

// Sends this process's stdout and stderr to a file, so that a child's output is shown only if it
// fails.
void capture_output(const std::string& path);

// Returns the last few lines of a file of captured output, or none if the file is missing.
std::vector<std::string> last_lines(const std::string& path);

// Says the first line as a message about `subject`, and indents the other lines below it.
void say_lines(const std::string& subject, const std::vector<std::string>& lines);

}  // namespace zeshim::cli
