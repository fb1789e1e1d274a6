#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

#include "base/race_detector.hpp"

namespace zeshim {

// A mutex that a forked child finds free, since the thread that held it does not exist there. It
// does not hold signals back, and is for a holder that may wait long, and for the launch path.
class InterruptibleLock {
public:
    // May fail in a forked child although the lock is free.
    bool try_lock() noexcept {
        std::uint32_t free = 0;
        const bool is_taken = word_.compare_exchange_strong(
            free, generation.load(std::memory_order_relaxed), std::memory_order_acquire);
        if (is_taken) race_detector::pause();
        return is_taken;
    }

    void lock() noexcept {
        if (!try_lock()) [[unlikely]] {
            wait();
        }
    }

    void unlock() noexcept {
        race_detector::resume();
        if (word_.exchange(0, std::memory_order_release) & contended) [[unlikely]] {
            wake();
        }
    }

    static void free_all_after_fork() noexcept { generation += 2; }

private:
    void wait() noexcept;
    void wake() noexcept;

    static constexpr std::uint32_t contended = 1;
    static constinit inline std::atomic<std::uint32_t> generation = 2;

    std::atomic<std::uint32_t> word_ = 0;  // 0, or the holder's generation and `contended`
};

// A lock for a holder that calls the driver, where a tracing layer's callback may reenter the shim.
class RecursiveLock {
public:
    void lock() noexcept {
        void* const self = __builtin_thread_pointer();
        if (holder_.load(std::memory_order_relaxed) == self) [[unlikely]] {
            return void(++reentries_);
        }
        lock_.lock();
        holder_.store(self, std::memory_order_relaxed);
        reentries_ = 0;
    }

    void unlock() noexcept {
        if (reentries_ != 0) [[unlikely]] {
            return void(--reentries_);
        }
        holder_.store(nullptr, std::memory_order_relaxed);
        lock_.unlock();
    }

    bool is_taken() const noexcept { return holder_.load(std::memory_order_relaxed) != nullptr; }

private:
    InterruptibleLock lock_;
    std::uint32_t reentries_ = 0;
    std::atomic<void*> holder_ = nullptr;
};

// The usual kind of lock, which makes signals wait while it is held. A handler may call `exit`, and
// the destructors that then release the application's handles need these locks.
class Lock {
public:
    bool try_lock() noexcept;
    void lock() noexcept;
    void unlock() noexcept;

private:
    InterruptibleLock lock_;
};

// Guards the process-wide tables. It is held only briefly, never around a driver call, and across
// fork, so that the child finds the tables whole.
constinit inline Lock tables_lock;

}  // namespace zeshim
