#pragma once

#include <cstring>

#include "shim/launch/newer_calls.hpp"

// Emulates the newer launch calls with the older ones. The caller holds the kernel's state lock.
namespace zeshim {

struct LaunchExtensions {
    bool cooperative = false;
    bool has_unknown = false;
};

inline LaunchExtensions read_launch_extensions(const void* next) {
    LaunchExtensions found;
    while (next) {
        const auto* extension = static_cast<const CooperativeLaunchExtension*>(next);
        if (extension->stype == stype_cooperative_launch) {
            found.cooperative = extension->cooperative != 0;
        } else {
            found.has_unknown = true;
        }
        next = extension->next;
    }
    return found;
}

// Calls `set(index, size, value)` for each argument that the kernel reads.
template <typename Set>
[[gnu::always_inline]] inline ze_result_t set_arguments(const Signature& signature,
                                                        void* const* arguments, Set set) {
    std::uint32_t index = 0;
    for (const Argument& argument : signature) {
        std::size_t size = argument.size;
        const void* value = arguments[index];
        if (argument.kind == ArgumentKind::buffer) {
            value = buffer_value(value);
        } else if (argument.kind == ArgumentKind::local) {
            if (!value) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
            std::memcpy(&size, std::exchange(value, nullptr), sizeof size);
        }
        if (size != 0 || argument.kind == ArgumentKind::local) {
            if (const ze_result_t result = set(index, size, value)) return result;
        }
        ++index;
    }
    return ZE_RESULT_SUCCESS;
}

// Sets the group size and then each argument, as the native call does. The signature must be known.
ze_result_t set_launch_state(const Api& api, KernelHandle& kernel, const NewerLaunch& launch);

ze_result_t emulate_launch(const Api& api, KernelHandle& kernel, const NewerLaunch& launch);

// Logs the reason, once for each kernel, and returns UNSUPPORTED_FEATURE.
ze_result_t refuse_launch(const KernelHandle* kernel, const char* why) noexcept;

}  // namespace zeshim
