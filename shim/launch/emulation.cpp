#include "shim/launch/emulation.hpp"

#include "shim/launch/routing.hpp"
#include "shim/runtime.hpp"

namespace zeshim {

ze_result_t set_launch_state(const Api& api, KernelHandle& kernel, const NewerLaunch& launch) {
    if (const ze_result_t result = kernel.set_group_size(api, *launch.size)) return result;
    const Signature& signature = *kernel.signature();
    if (!signature.empty() && !launch.arguments) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    return set_arguments(signature, launch.arguments,
                         [&](auto... argument) { return kernel.set_argument(api, argument...); });
}

ze_result_t emulate_launch(const Api& api, KernelHandle& kernel, const NewerLaunch& launch) {
    if (launch.size) {
        if (!kernel.signature()) {
            return refuse_launch(&kernel, "the kinds and sizes of its arguments are not known");
        }
        if (const ze_result_t result = set_launch_state(api, kernel, launch)) return result;
    }
    if (!launch.groups) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    if (launch.wait_count != 0 && !launch.waits) return ZE_RESULT_ERROR_INVALID_SIZE;
    const LaunchExtensions extensions = read_launch_extensions(launch.next);
    if (extensions.has_unknown) return refuse_launch(&kernel, "it has an unknown extension");

    const auto& append = extensions.cooperative ? api.zeCommandListAppendLaunchCooperativeKernel
                                                : api.zeCommandListAppendLaunchKernel;
    const ze_result_t result =
        route_launch(api, kernel, launch.list, launch.signal,
                     {.groups = launch.groups, .cooperative = extensions.cooperative},
                     [&](ze_kernel_handle_t chosen, ze_event_handle_t signal) {
                         return append(launch.list, chosen, launch.groups, signal,
                                       launch.wait_count, launch.waits);
                     });
    if (result == ZE_RESULT_SUCCESS) kernel.count_emulated();
    return result;
}

ze_result_t refuse_launch(const KernelHandle* kernel, const char* why) noexcept {
    guarded("logging a refused launch", [&] {
        const std::string detail = std::string("the launch cannot be emulated: ") + why;
        constexpr std::uint32_t code = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
        if (kernel) return kernel->warn("launch_unsupported", detail, code);
        runtime().log.write_once(
            {.reason = "launch_unsupported", .detail = detail, .error_code = code});
    });
    return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

}  // namespace zeshim
