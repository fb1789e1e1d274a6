#include "base/stream_plugs.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>

namespace zeshim {

StreamPlugs::StreamPlugs() noexcept : guard_(plug_lock, std::defer_lock) {
    // To `poll`, another thread's plugs look closed too.
    std::array<pollfd, 3> streams{{{STDIN_FILENO}, {STDOUT_FILENO}, {STDERR_FILENO}}};
    ::poll(streams.data(), streams.size(), 0);
    if (std::ranges::count(streams, POLLNVAL, &pollfd::revents) == 0) return;
    guard_.lock();
    for (int& plug : plugs_) plug = ::open("/", O_PATH | O_CLOEXEC);
}

// The application may have put a file of its own in a plug's place.
StreamPlugs::~StreamPlugs() {
    for (const int plug : plugs_) {
        if (plug >= 0 && ::fcntl(plug, F_GETFL) == O_PATH) ::close(plug);
    }
}

}  // namespace zeshim
