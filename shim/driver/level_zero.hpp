#pragma once

#include <level_zero/ze_api.h>

#include <cstdint>

// What the shim needs beyond the headers of loader 1.8.12. Inside this namespace the names hide
// those of newer headers; level_zero_check.cpp compares the two.
namespace zeshim {

// These are plain numbers, because old headers have no such enumerators.
inline constexpr std::uint32_t stype_device_ip_version = 0x1000f;
inline constexpr std::uint32_t stype_kernel_max_group = 0x10013;
inline constexpr std::uint32_t stype_counter_based_pool = 0x20014;
inline constexpr std::uint32_t stype_cooperative_launch = 0x20036;
inline constexpr std::uint32_t stype_device_register_sizes = 0x30010;  // Intel's driver only
inline constexpr std::uint32_t stype_kernel_registers = 0x30012;       // Intel's driver only

inline constexpr std::uint32_t module_format_opencl_c = 3;  // Intel's driver only
inline constexpr std::uint32_t list_flag_cloneable = 1U << 4;
inline constexpr std::uint32_t queue_flag_in_order = 1U << 1;
inline constexpr std::uint32_t counter_event_timestamps = 1U << 4 | 1U << 5;
inline constexpr std::uint32_t pool_flag_mapped_timestamp = 1U << 3;
inline constexpr std::uint32_t mutable_arguments = 1U << 0;
inline constexpr std::uint32_t mutable_group_count = 1U << 1;
inline constexpr std::uint32_t mutable_group_size = 1U << 2;
inline constexpr std::uint32_t mutable_kernel = 1U << 6;
inline constexpr std::uint32_t result_capturing = 0x7fff0000;  // Intel's driver only

// The layout of the queries for IP version, largest group and register count, and of a mutable
// command's descriptor, where `number` holds the flags.
struct NumberExtension {
    std::uint32_t stype = 0;
    void* next = nullptr;
    std::uint32_t number = 0;
};

// Returns null if the chain has no extension of this type.
inline NumberExtension* find_extension(void* chain, std::uint32_t stype) {
    auto* link = static_cast<NumberExtension*>(chain);
    while (link && link->stype != stype) link = static_cast<NumberExtension*>(link->next);
    return link;
}

struct RegisterSizesExtension {
    std::uint32_t stype = stype_device_register_sizes;
    void* next = nullptr;
    std::uint32_t count = 0;
    std::uint32_t* sizes = nullptr;
};

struct CooperativeLaunchExtension {
    std::uint32_t stype;
    const void* next;
    ze_bool_t cooperative;
};

// The first members of ze_event_counter_based_desc_t, which the driver's older extension shares.
struct CounterEventDescriptor {
    std::uint32_t stype;
    const void* next;
    std::uint32_t flags;
};

struct GroupSize {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t z = 0;

    bool operator==(const GroupSize&) const = default;
};

struct AllocationProperties;
struct ListVariable;

// These functions are declared for their types, and never defined under these names.
// NOLINTBEGIN(readability-identifier-naming)
ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t, std::uint64_t timeout);
ze_result_t zeCommandListAppendLaunchKernelWithParameters(
    ze_command_list_handle_t, ze_kernel_handle_t, const ze_group_count_t*, const void* next,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits);
ze_result_t zeCommandListAppendLaunchKernelWithArguments(
    ze_command_list_handle_t, ze_kernel_handle_t, ze_group_count_t, GroupSize, void** arguments,
    const void* next, ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits);
ze_result_t zeCommandListImmediateAppendCommandListsExp(
    ze_command_list_handle_t, std::uint32_t count, ze_command_list_handle_t* lists,
    ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits);
ze_result_t zeCommandListImmediateAppendCommandListsWithParameters(
    ze_command_list_handle_t, std::uint32_t count, ze_command_list_handle_t* lists,
    const void* next, ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits);
ze_result_t zeCommandListGetNextCommandIdExp(ze_command_list_handle_t, const NumberExtension*,
                                             std::uint64_t* id);
ze_result_t zeCommandListGetNextCommandIdWithKernelsExp(ze_command_list_handle_t,
                                                        const NumberExtension*, std::uint32_t count,
                                                        ze_kernel_handle_t*, std::uint64_t* id);
ze_result_t zeCommandListUpdateMutableCommandKernelsExp(ze_command_list_handle_t,
                                                        std::uint32_t count, std::uint64_t* ids,
                                                        ze_kernel_handle_t*);
ze_result_t zeKernelGetAllocationPropertiesExp(ze_kernel_handle_t, std::uint32_t* count,
                                               AllocationProperties*);
ze_result_t zeDeviceSynchronize(ze_device_handle_t);
ze_result_t zeEventCounterBasedCreate(ze_context_handle_t, ze_device_handle_t,
                                      const CounterEventDescriptor*, ze_event_handle_t*);
ze_result_t zexCounterBasedEventCreate(ze_context_handle_t, ze_device_handle_t,
                                       std::uint64_t* device_counter, std::uint64_t* host_counter,
                                       std::uint64_t value, const ze_event_desc_t*,
                                       ze_event_handle_t*);
ze_result_t zexEventGetDeviceAddress(ze_event_handle_t, std::uint64_t* value,
                                     std::uint64_t* address);
ze_result_t zeCommandListIsGraphCaptureEnabledExp(ze_command_list_handle_t);
ze_result_t zexKernelGetArgumentSize(ze_kernel_handle_t, std::uint32_t index, std::uint32_t* size);
ze_result_t zexKernelSetArgumentVariable(ze_kernel_handle_t, std::uint32_t index, ListVariable*);
ze_result_t zexKernelSetVariableGroupSize(ze_kernel_handle_t, ListVariable*);
ze_result_t zexCommandListAppendVariableLaunchKernel(ze_command_list_handle_t, ze_kernel_handle_t,
                                                     ListVariable* groups, ze_event_handle_t signal,
                                                     std::uint32_t wait_count,
                                                     ze_event_handle_t* waits);
// NOLINTEND(readability-identifier-naming)

}  // namespace zeshim
