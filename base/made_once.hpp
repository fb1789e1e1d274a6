#pragma once

#include <atomic>
#include <memory>

namespace zeshim {

// Returns the object in `slot`, and makes it if there is none. Threads that race each make one, and
// the first to finish wins. There is no lock, because `make` may call the dynamic linker, whose own
// lock another caller may hold.
template <typename T, typename Make>
T& made_once(std::atomic<T*>& slot, Make make) {
    T* existing = slot;
    if (existing) return *existing;
    std::unique_ptr<T> made = make();
    return slot.compare_exchange_strong(existing, made.get()) ? *made.release() : *existing;
}

}  // namespace zeshim
