#pragma once

#include <atomic>
#include <cstring>
#include <vector>

#include "base/bytes.hpp"
#include "base/lock.hpp"
#include "formats/signature.hpp"
#include "shim/driver/api.hpp"

namespace zeshim {

// The values of a launch with arguments that only the sibling was given. Copying them costs a tenth
// of setting them, and most originals are never launched.
class DeferredArguments {
public:
    // False for images and samplers, whose handles may be gone by the time that they are needed.
    bool prepare(const Signature& signature);

    // Local arguments are left out: the caller has seen that they are unchanged. False if a value
    // is missing.
    [[gnu::always_inline]] bool keep(void* const* arguments) noexcept {
        for (const Slot& slot : slots_) {
            const void* value = arguments[slot.index];
            if (!value) [[unlikely]] {
                if (!slot.buffer) return false;
                value = &no_buffer;
            }
            if (slot.size == sizeof(void*)) [[likely]] {
                std::memcpy(slot.value, value, sizeof(void*));
            } else if (slot.size == sizeof(std::uint32_t)) {
                std::memcpy(slot.value, value, sizeof(std::uint32_t));
            } else {
                std::memcpy(slot.value, value, slot.size);
            }
        }
        pending_.store(true, std::memory_order_relaxed);
        return true;
    }

    // Sets what was kept. Launches on several threads may call it at once.
    void deliver(const Api& api, ze_kernel_handle_t original) noexcept {
        if (pending_.load(std::memory_order_acquire)) set_all(api, original);
    }

private:
    struct Slot {
        std::uint8_t* value;
        std::uint32_t index;
        std::uint32_t size;
        bool buffer;
    };

    void set_all(const Api& api, ze_kernel_handle_t original) noexcept;

    static constexpr const void* no_buffer = nullptr;

    std::atomic<bool> pending_ = false;
    Lock delivering_;
    std::vector<Slot> slots_;
    Bytes values_;
};

// The only form of a null buffer that the old driver takes is a null value.
inline const void* buffer_value(const void* value) {
    return value && *static_cast<void* const*>(value) ? value : nullptr;
}

}  // namespace zeshim
