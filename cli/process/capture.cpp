#include "cli/process/capture.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {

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
