#pragma once

#include <unistd.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace zeshim::cli {

// Carries small plain values from a forked child to its parent. exec closes it.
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

    // Whether a value, or the end, came within this time.
    bool wait(int milliseconds) const;

    // Empty at the end, or if none is there.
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

// Closes what this process was started with, so that its child alone holds those pipes and locks.
void close_inherited_descriptors(int except = -1);

// Sends this process's stdout and stderr to a file, so that a child's output is shown only if it
// fails.
void capture_output(const std::string& path);

// The last few of such a file. A missing file has none.
std::vector<std::string> last_lines(const std::string& path);

// The first as a message, and the rest indented below it.
void say_lines(const std::string& subject, const std::vector<std::string>& lines);

}  // namespace zeshim::cli
