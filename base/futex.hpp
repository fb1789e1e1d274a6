#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>

#include "base/clock.hpp"

// These functions wait for a 32-bit word to change. Unlike a condition variable, a futex leaves a
// forked child nothing to repair, and is not a cancellation point.
namespace zeshim {

// Returns at once unless `word` holds `seen`, and may return early for no reason.
template <typename Word>
void wait_for_change(const std::atomic<Word>& word, Word seen, double most_ms = 60'000) noexcept {
    static_assert(sizeof word == sizeof(int));
    const timespec timeout = to_timespec(std::max(most_ms, 0.0));
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, seen, &timeout);
}

template <typename Word>
void change_and_wake(std::atomic<Word>& word, Word value) noexcept {
    word = value;
    syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

}  // namespace zeshim
