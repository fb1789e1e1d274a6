#include "cli/process/descriptors.hpp"

#include <fcntl.h>
#include <poll.h>

#include <utility>

#include "base/file.hpp"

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

}  // namespace zeshim::cli
