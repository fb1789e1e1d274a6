#pragma once

#include <level_zero/ze_api.h>

#include <array>
#include <cstddef>
#include <cstdint>

// The Level Zero calls that the fake driver has. Whatever the oldest supported headers lack is
// declared here, apart from the shim's own declarations, so that a mistake in either set shows.
namespace zeshim::fake {

using Dim3 = std::array<std::uint32_t, 3>;

struct Chained {
    std::uint32_t type = 0;
    const void* next = nullptr;
};

namespace structure {
enum : std::uint32_t {
    device_ip_version = 0x1000f,
    kernel_max_group = 0x10013,
    counter_based_pool = 0x20014,
    mutable_list = 0x20016,
    mutable_command_id = 0x20017,
    mutable_commands = 0x20018,
    mutable_argument = 0x20019,
    mutable_group_count = 0x2001a,
    mutable_group_size = 0x2001b,
    driver_ddi_handles = 0x20027,
    cooperative = 0x20036,
    device_register_sizes = 0x30010,
    kernel_registers = 0x30012,
};
}  // namespace structure

namespace may_change {
enum : std::uint32_t { arguments = 1, group_count = 2, group_size = 4, kernel = 64 };
}  // namespace may_change

inline constexpr std::uint32_t in_order_queue = 2;
inline constexpr std::uint32_t counter_event_with_timestamps = 16;

// The layout of every extension structure whose payload is one word.
struct ChainedWord {
    Chained head;
    std::uint32_t value = 0;
};

struct CooperativeDesc {
    Chained head{structure::cooperative};
    ze_bool_t cooperative = 1;
};

struct MutableArgument {
    Chained head{structure::mutable_argument};
    std::uint64_t command = 0;
    std::uint32_t index = 0;
    std::size_t size = 0;
    const void* value = nullptr;
};

struct MutableGroupCount {
    Chained head{structure::mutable_group_count};
    std::uint64_t command = 0;
    const ze_group_count_t* count = nullptr;
};

struct MutableGroupSize {
    Chained head{structure::mutable_group_size};
    std::uint64_t command = 0;
    Dim3 size{};
};

struct Allocation {
    Chained head;
    std::uint64_t base = 0;
    std::size_t size = 0;
    std::uint32_t type = 0;
    std::uint32_t argument = 0;
};

// These declarations give the calls their types, and are never defined.
// NOLINTBEGIN(readability-identifier-naming)
ze_result_t zeCommandListHostSynchronize(ze_command_list_handle_t, std::uint64_t);
ze_result_t zeCommandListAppendLaunchKernelWithParameters(ze_command_list_handle_t,
                                                          ze_kernel_handle_t,
                                                          const ze_group_count_t*, const void*,
                                                          ze_event_handle_t, std::uint32_t,
                                                          ze_event_handle_t*);
ze_result_t zeCommandListAppendLaunchKernelWithArguments(ze_command_list_handle_t,
                                                         ze_kernel_handle_t, ze_group_count_t, Dim3,
                                                         void**, const void*, ze_event_handle_t,
                                                         std::uint32_t, ze_event_handle_t*);
ze_result_t zeCommandListImmediateAppendCommandListsExp(ze_command_list_handle_t, std::uint32_t,
                                                        ze_command_list_handle_t*,
                                                        ze_event_handle_t, std::uint32_t,
                                                        ze_event_handle_t*);
ze_result_t zeCommandListImmediateAppendCommandListsWithParameters(
    ze_command_list_handle_t, std::uint32_t, ze_command_list_handle_t*, const void*,
    ze_event_handle_t, std::uint32_t, ze_event_handle_t*);
ze_result_t zeCommandListGetNextCommandIdExp(ze_command_list_handle_t, const ChainedWord*,
                                             std::uint64_t*);
ze_result_t zeCommandListGetNextCommandIdWithKernelsExp(ze_command_list_handle_t,
                                                        const ChainedWord*, std::uint32_t,
                                                        ze_kernel_handle_t*, std::uint64_t*);
ze_result_t zeCommandListUpdateMutableCommandsExp(ze_command_list_handle_t, const ChainedWord*);
ze_result_t zeCommandListUpdateMutableCommandKernelsExp(ze_command_list_handle_t, std::uint32_t,
                                                        std::uint64_t*, ze_kernel_handle_t*);
ze_result_t zeKernelGetAllocationPropertiesExp(ze_kernel_handle_t, std::uint32_t*, Allocation*);
ze_result_t zeDeviceSynchronize(ze_device_handle_t);
ze_result_t zexCounterBasedEventCreate2(ze_context_handle_t, ze_device_handle_t, const ChainedWord*,
                                        ze_event_handle_t*);
ze_result_t zexEventGetDeviceAddress(ze_event_handle_t, std::uint64_t*, std::uint64_t*);
ze_result_t zexKernelGetArgumentSize(ze_kernel_handle_t, std::uint32_t, std::uint32_t*);
// In the fake driver, a command list's variable is a pointer to its value.
ze_result_t zexKernelSetArgumentVariable(ze_kernel_handle_t, std::uint32_t, const void*);
ze_result_t zexKernelSetVariableGroupSize(ze_kernel_handle_t, const Dim3*);
ze_result_t zexCommandListAppendVariableLaunchKernel(ze_command_list_handle_t, ze_kernel_handle_t,
                                                     const ze_group_count_t*, ze_event_handle_t,
                                                     std::uint32_t, ze_event_handle_t*);
// NOLINTEND(readability-identifier-naming)

// X(API name, short name, DDI table, slot in the table, first minor API version)
// clang-format off
#define ZESHIM_FAKE_CALLS_1_4(X)                                                                   \
    X(zeInit, init, Global, 0, 0)                                                                  \
    X(zeDriverGet, driver_get, Driver, 0, 0)                                                       \
    X(zeDriverGetApiVersion, driver_api_version, Driver, 1, 0)                                     \
    X(zeDriverGetProperties, driver_properties, Driver, 2, 0)                                      \
    X(zeDriverGetExtensionProperties, driver_extensions, Driver, 4, 0)                             \
    X(zeDriverGetExtensionFunctionAddress, extension_address, Driver, 5, 1)                        \
    X(zeDeviceGet, device_get, Device, 0, 0)                                                       \
    X(zeDeviceGetSubDevices, sub_devices, Device, 1, 0)                                            \
    X(zeDeviceGetProperties, device_properties, Device, 2, 0)                                      \
    X(zeDeviceGetComputeProperties, compute_properties, Device, 3, 0)                              \
    X(zeDeviceGetModuleProperties, device_module_properties, Device, 4, 0)                         \
    X(zeDeviceGetCommandQueueGroupProperties, queue_groups, Device, 5, 0)                          \
    X(zeDeviceGetMemoryProperties, memory_properties, Device, 6, 0)                                \
    X(zeDeviceGetGlobalTimestamps, device_clocks, Device, 14, 1)                                   \
    X(zeContextCreate, context_create, Context, 0, 0)                                              \
    X(zeContextDestroy, context_destroy, Context, 1, 0)                                            \
    X(zeContextMakeMemoryResident, make_resident, Context, 4, 0)                                   \
    X(zeCommandQueueCreate, queue_create, CommandQueue, 0, 0)                                      \
    X(zeCommandQueueDestroy, queue_destroy, CommandQueue, 1, 0)                                    \
    X(zeCommandQueueExecuteCommandLists, queue_execute, CommandQueue, 2, 0)                        \
    X(zeCommandQueueSynchronize, queue_synchronize, CommandQueue, 3, 0)                            \
    X(zeCommandListCreate, list_create, CommandList, 0, 0)                                         \
    X(zeCommandListCreateImmediate, list_create_immediate, CommandList, 1, 0)                      \
    X(zeCommandListDestroy, list_destroy, CommandList, 2, 0)                                       \
    X(zeCommandListClose, list_close, CommandList, 3, 0)                                           \
    X(zeCommandListReset, list_reset, CommandList, 4, 0)                                           \
    X(zeCommandListAppendBarrier, append_barrier, CommandList, 6, 0)                               \
    X(zeCommandListAppendSignalEvent, append_signal, CommandList, 18, 0)                           \
    X(zeCommandListAppendWaitOnEvents, append_wait, CommandList, 19, 0)                            \
    X(zeCommandListAppendEventReset, append_reset, CommandList, 20, 0)                             \
    X(zeCommandListAppendLaunchKernel, launch, CommandList, 22, 0)                                 \
    X(zeCommandListAppendLaunchCooperativeKernel, launch_cooperative, CommandList, 23, 0)          \
    X(zeCommandListAppendLaunchKernelIndirect, launch_indirect, CommandList, 24, 0)                \
    X(zeCommandListAppendLaunchMultipleKernelsIndirect, launch_multiple, CommandList, 25, 0)       \
    X(zeFenceCreate, fence_create, Fence, 0, 0)                                                    \
    X(zeFenceDestroy, fence_destroy, Fence, 1, 0)                                                  \
    X(zeFenceHostSynchronize, fence_synchronize, Fence, 2, 0)                                      \
    X(zeEventPoolCreate, pool_create, EventPool, 0, 0)                                             \
    X(zeEventPoolDestroy, pool_destroy, EventPool, 1, 0)                                           \
    X(zeEventCreate, event_create, Event, 0, 0)                                                    \
    X(zeEventDestroy, event_destroy, Event, 1, 0)                                                  \
    X(zeEventHostSignal, event_signal, Event, 2, 0)                                                \
    X(zeEventHostSynchronize, event_synchronize, Event, 3, 0)                                      \
    X(zeEventQueryStatus, event_status, Event, 4, 0)                                               \
    X(zeEventHostReset, event_reset, Event, 5, 0)                                                  \
    X(zeEventQueryKernelTimestamp, event_timestamp, Event, 6, 0)                                   \
    X(zeModuleCreate, module_create, Module, 0, 0)                                                 \
    X(zeModuleDestroy, module_destroy, Module, 1, 0)                                               \
    X(zeModuleDynamicLink, module_link, Module, 2, 0)                                              \
    X(zeModuleGetNativeBinary, module_binary, Module, 3, 0)                                        \
    X(zeModuleGetGlobalPointer, module_global, Module, 4, 0)                                       \
    X(zeModuleGetKernelNames, module_kernel_names, Module, 5, 0)                                   \
    X(zeModuleGetProperties, module_properties, Module, 6, 0)                                      \
    X(zeModuleBuildLogDestroy, build_log_destroy, ModuleBuildLog, 0, 0)                            \
    X(zeModuleBuildLogGetString, build_log_text, ModuleBuildLog, 1, 0)                             \
    X(zeKernelCreate, kernel_create, Kernel, 0, 0)                                                 \
    X(zeKernelDestroy, kernel_destroy, Kernel, 1, 0)                                               \
    X(zeKernelSetCacheConfig, set_cache_config, Kernel, 2, 0)                                      \
    X(zeKernelSetGroupSize, set_group_size, Kernel, 3, 0)                                          \
    X(zeKernelSuggestGroupSize, suggest_group_size, Kernel, 4, 0)                                  \
    X(zeKernelSuggestMaxCooperativeGroupCount, suggest_cooperative, Kernel, 5, 0)                  \
    X(zeKernelSetArgumentValue, set_argument, Kernel, 6, 0)                                        \
    X(zeKernelSetIndirectAccess, set_indirect_access, Kernel, 7, 0)                                \
    X(zeKernelGetIndirectAccess, get_indirect_access, Kernel, 8, 0)                                \
    X(zeKernelGetProperties, kernel_properties, Kernel, 10, 0)                                     \
    X(zeKernelGetName, kernel_name, Kernel, 11, 0)                                                 \
    X(zeKernelSetGlobalOffsetExp, set_global_offset, KernelExp, 0, 1)                              \
    X(zeKernelSchedulingHintExp, set_scheduling_hint, KernelExp, 1, 2)

#define ZESHIM_FAKE_CALLS_NEWER(X)                                                                 \
    X(zeDeviceSynchronize, device_synchronize, Device, 22, 14)                                     \
    X(zeCommandListHostSynchronize, list_synchronize, CommandList, 28, 6)                          \
    X(zeCommandListAppendLaunchKernelWithParameters, launch_with_parameters, CommandList, 36, 14)  \
    X(zeCommandListAppendLaunchKernelWithArguments, launch_with_arguments, CommandList, 37, 14)    \
    X(zeCommandListImmediateAppendCommandListsWithParameters, append_lists_with_parameters,        \
      CommandList, 40, 16)                                                                         \
    X(zeCommandListImmediateAppendCommandListsExp, append_lists, CommandListExp, 1, 9)             \
    X(zeCommandListGetNextCommandIdExp, next_command_id, CommandListExp, 2, 9)                     \
    X(zeCommandListUpdateMutableCommandsExp, update_commands, CommandListExp, 3, 9)                \
    X(zeCommandListGetNextCommandIdWithKernelsExp, next_command_id_for, CommandListExp, 6, 10)     \
    X(zeCommandListUpdateMutableCommandKernelsExp, update_kernels, CommandListExp, 7, 10)          \
    X(zeKernelGetAllocationPropertiesExp, kernel_allocations, KernelExp, 3, 14)
// clang-format on

#define ZESHIM_FAKE_CALLS(X) ZESHIM_FAKE_CALLS_1_4(X) ZESHIM_FAKE_CALLS_NEWER(X)

// Room for any DDI table of any version.
using Table = std::array<void*, 96>;

}  // namespace zeshim::fake
