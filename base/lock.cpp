#include "base/lock.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

namespace zeshim {

void Lock::wait() noexcept {
    const int saved_errno = errno;
    const std::uint32_t held = generation.load(std::memory_order_relaxed) | contended;
    while ((word_.exchange(held, std::memory_order_acquire) | contended) == held) {
        syscall(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, held, nullptr);
    }
    errno = saved_errno;
}

void Lock::wake() noexcept { syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1); }

}  // namespace zeshim
