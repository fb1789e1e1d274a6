#include "shim/launch/deferred_arguments.hpp"

#include <cstddef>

namespace zeshim {
namespace {

std::size_t room_for(const Argument& argument) {
    return round_up(argument.size, alignof(std::max_align_t));
}

}  // namespace

bool DeferredArguments::prepare(const Signature& signature) {
    std::size_t total = 0;
    for (const Argument& argument : signature) {
        if (argument.kind == ArgumentKind::image || argument.kind == ArgumentKind::sampler) {
            return false;
        }
        total += room_for(argument);
    }
    values_.resize(total);
    slots_.clear();
    std::uint8_t* value = values_.data();
    for (std::uint32_t index = 0; index < signature.size(); ++index) {
        const Argument& argument = signature[index];
        if (argument.kind == ArgumentKind::local || argument.size == 0) continue;
        slots_.push_back({value, index, argument.size, argument.kind == ArgumentKind::buffer});
        value += room_for(argument);
    }
    return true;
}

// A value is refused only if its buffer has been freed, and then no launch may use it.
void DeferredArguments::set_all(const Api& api, ze_kernel_handle_t original) noexcept {
    const std::lock_guard guard(delivering_);
    if (!pending_.load(std::memory_order_relaxed)) return;
    for (const Slot& slot : slots_) {
        api.zeKernelSetArgumentValue(original, slot.index, slot.size,
                                     slot.buffer ? buffer_value(slot.value) : slot.value);
    }
    pending_.store(false, std::memory_order_release);
}

}  // namespace zeshim
