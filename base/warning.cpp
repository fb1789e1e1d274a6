#include "base/warning.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "base/signal_mask.hpp"

namespace zeshim {

void warn(std::string_view message) {
    std::string line = "zeshim: ";
    line += message;
    std::ranges::replace_if(
        line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
    line += '\n';

    const auto blocked = SignalMask::block_all();
    if (write(STDERR_FILENO, line.data(), line.size()) >= 0) return;
    if (errno != EPIPE && errno != EFBIG) return;
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, errno == EPIPE ? SIGPIPE : SIGXFSZ);
    const timespec no_wait{};
    sigtimedwait(&raised, nullptr, &no_wait);
}

}  // namespace zeshim
