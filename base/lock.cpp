#include "base/lock.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace zeshim {
namespace {

constinit thread_local unsigned locks_held = 0;
constinit thread_local sigset_t mask_without_locks{};

void defer_signals() noexcept {
    if (locks_held != 0) return void(++locks_held);
    sigset_t deferred;
    sigfillset(&deferred);
    // A fault cannot wait, and the driver moves shared memory in its handler for one.
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) {
        sigdelset(&deferred, fault);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, &mask_without_locks);
    locks_held = 1;
}

void admit_signals() noexcept {
    if (--locks_held == 0) pthread_sigmask(SIG_SETMASK, &mask_without_locks, nullptr);
}

}  // namespace

void InterruptibleLock::wait() noexcept {
    const int saved_errno = errno;
    const std::uint32_t held = generation.load(std::memory_order_relaxed) | contended;
    while ((word_.exchange(held, std::memory_order_acquire) | contended) == held) {
        syscall(SYS_futex, &word_, FUTEX_WAIT_PRIVATE, held, nullptr);
    }
    errno = saved_errno;
    race_detector::pause();
}

void InterruptibleLock::wake() noexcept { syscall(SYS_futex, &word_, FUTEX_WAKE_PRIVATE, 1); }

bool Lock::try_lock() noexcept {
    defer_signals();
    const bool is_taken = lock_.try_lock();
    if (!is_taken) admit_signals();
    return is_taken;
}

void Lock::lock() noexcept {
    defer_signals();
    lock_.lock();
}

void Lock::unlock() noexcept {
    lock_.unlock();
    admit_signals();
}

}  // namespace zeshim
