#pragma once

#include "shim/launch/newer_calls.hpp"

// The newer launch calls, made of the older ones. The caller holds the kernel's launch lock.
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

// The group size and then each argument, as the native call sets them. Needs a known signature.
ze_result_t set_launch_state(const Api& api, KernelState& kernel, const NewerLaunch& launch);

ze_result_t emulate_launch(const Api& api, KernelState& kernel, const NewerLaunch& launch);

// Logs why, once for each kernel, and gives UNSUPPORTED_FEATURE.
ze_result_t refuse_launch(const KernelState* kernel, const char* why) noexcept;

}  // namespace zeshim
