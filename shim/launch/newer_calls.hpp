#pragma once

#include <string_view>

#include "shim/kernels/kernel_handle.hpp"

// zeCommandListAppendLaunchKernelWithArguments and ...WithParameters, on any driver.
namespace zeshim {

inline constexpr const char* with_arguments_name = "zeCommandListAppendLaunchKernelWithArguments";
inline constexpr const char* with_parameters_name = "zeCommandListAppendLaunchKernelWithParameters";

struct NewerLaunch {
    ze_command_list_handle_t list;
    ze_kernel_handle_t kernel;
    const ze_group_count_t* groups;
    const GroupSize* size;  // null for ...WithParameters
    void** arguments;
    const void* next;
    ze_event_handle_t signal;
    std::uint32_t wait_count;
    ze_event_handle_t* waits;
    bool by_extension_address = false;
};

// Takes handles in the form that the loader gives.
ze_result_t launch_newer(const Api& api, const NewerLaunch& launch) noexcept;

// Returns whether the shim may stand in where the loader or this driver lacks the calls.
bool may_supply_launches(const Driver* driver) noexcept;

// Returns what zeDriverGetExtensionFunctionAddress should give for either call's name. `real` is
// the driver's own function, or null.
void* launch_extension(const Api& api, Driver& driver, std::string_view name, void* real);

}  // namespace zeshim
