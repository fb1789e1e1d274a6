#include "cli/process/descriptors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/file.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {

Pipe::Pipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0) throw_errno("create", "a pipe");
}

Pipe::~Pipe() {
    ::close(ends_[0]);
    close_sending_end();
}

bool Pipe::wait(int milliseconds) const {
    pollfd receiving{.fd = ends_[0], .events = POLLIN};
    return ::poll(&receiving, 1, milliseconds) > 0;
}

void Pipe::close_sending_end() {
    if (ends_[1] >= 0) ::close(std::exchange(ends_[1], -1));
}

// All that this process opens itself is closed by exec, and nothing that it inherited can be.
void close_inherited_descriptors(int except) {
    constexpr const char* folder = "/proc/self/fd";
    if (::access(folder, R_OK) != 0) return;
    for (const std::string& name : File(folder, O_RDONLY | O_DIRECTORY).list()) {
        const int descriptor = std::stoi(name);
        if (descriptor != except && ::fcntl(descriptor, F_GETFD) == 0) ::close(descriptor);
    }
}

void capture_output(const std::string& path) {
    const File file(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
        if (::dup2(file.descriptor(), stream) < 0) throw_errno("write to", path);
    }
}

std::vector<std::string> last_lines(const std::string& path) {
    constexpr std::size_t most_lines = 8;
    constexpr off_t most_bytes = 2048;
    if (::access(path.c_str(), R_OK) != 0) return {};
    const File file(path, O_RDONLY);
    std::string tail(most_bytes, '\0');
    const off_t start = std::max<off_t>(file.status().st_size - most_bytes, 0);
    tail.resize(std::max<ssize_t>(::pread(file.descriptor(), tail.data(), most_bytes, start), 0));
    std::vector<std::string> lines = config::lines_of(tail);
    if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
    return lines;
}

void say_lines(const std::string& subject, const std::vector<std::string>& lines) {
    say(fmt::format("{}: {}", subject, lines.at(0)));
    for (const std::string& line : std::span(lines).subspan(1)) {
        print_to_stderr(fmt::format("  {}\n", printable(line)));
    }
}

}  // namespace zeshim::cli
