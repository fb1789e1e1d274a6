#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace zeshim {

// A mutex that a forked child finds free: its holder, another thread, does not exist there.
class Lock {
public:
    // May fail in a forked child although the lock is free.
    bool try_lock() noexcept {
        std::uint32_t free = 0;
        return word_.compare_exchange_strong(free, generation.load(std::memory_order_relaxed),
                                             std::memory_order_acquire);
    }

    void lock() noexcept {
        if (!try_lock()) [[unlikely]] {
            wait();
        }
    }

    void unlock() noexcept {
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

// Guards the process-wide tables. It is held only briefly, never around a driver call, and across
// fork, so that the child finds the tables whole.
constinit inline Lock tables_lock;

}  // namespace zeshim
