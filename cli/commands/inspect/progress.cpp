#include "cli/commands/inspect/progress.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/clock.hpp"
#include "cli/output/terminal.hpp"

namespace zeshim::cli {

Progress::Progress(std::string device, std::size_t modules, bool is_silent)
    : stream_(is_silent ? File()
                        : File::adopt(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3), "stderr")),
      device_(std::move(device)),
      modules_(modules),
      printed_ms_(milliseconds()) {}

void Progress::start_module(std::size_t index, const std::string& label) {
    constexpr std::size_t most_listed = 20;
    module_ = fmt::format("{}/{} {}", index + 1, modules_, printable(label));
    const bool is_listed = modules_ > 1 || ::isatty(stream_.descriptor()) != 0;
    if ((is_listed && (modules_ <= most_listed || index == 0)) || is_due()) print("");
}

void Progress::finish_kernels(std::size_t finished, std::size_t all) {
    if (finished < all && is_due()) print(fmt::format(": {} of {} kernels", finished, all));
}

bool Progress::is_due() const {
    constexpr double pause_ms = 5000;
    return milliseconds_since(printed_ms_) >= pause_ms;
}

void Progress::print(const std::string& more) {
    if (stream_)
        stream_.write_all(as_bytes(fmt::format("zeshim: {}: {}{}\n", device_, module_, more)));
    printed_ms_ = milliseconds();
}

}  // namespace zeshim::cli
