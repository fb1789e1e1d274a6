// Holds the shim's own declarations against the headers, where those are new enough to have them.
#include <level_zero/ze_ddi.h>

#include <cstddef>
#include <type_traits>

#include "shim/driver/api.hpp"

#ifdef ZE_API_VERSION_CURRENT_M
#if ZE_API_VERSION_CURRENT_M >= ZE_MAKE_VERSION(1, 16)
namespace zeshim {
namespace {

static_assert(stype_device_ip_version == ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT);
static_assert(stype_kernel_max_group == ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES);
static_assert(stype_cooperative_launch ==
              ZE_STRUCTURE_TYPE_COMMAND_LIST_APPEND_PARAM_COOPERATIVE_DESC);
static_assert(stype_counter_based_pool == ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC);
static_assert(queue_flag_in_order == ZE_COMMAND_QUEUE_FLAG_IN_ORDER);
static_assert(counter_event_timestamps == (ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP |
                                           ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP));
static_assert(offsetof(ze_event_counter_based_desc_t, flags) ==
              offsetof(CounterEventDescriptor, flags));
static_assert(list_flag_cloneable == ZE_COMMAND_LIST_FLAG_EXP_CLONEABLE);
static_assert(pool_flag_mapped_timestamp == ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP);
static_assert(mutable_arguments == ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_ARGUMENTS);
static_assert(mutable_group_count == ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_COUNT);
static_assert(mutable_group_size == ZE_MUTABLE_COMMAND_EXP_FLAG_GROUP_SIZE);
static_assert(mutable_kernel == ZE_MUTABLE_COMMAND_EXP_FLAG_KERNEL_INSTRUCTION);

constexpr std::size_t number_offset = offsetof(NumberExtension, number);
static_assert(offsetof(ze_device_ip_version_ext_t, ipVersion) == number_offset);
static_assert(offsetof(ze_kernel_max_group_size_properties_ext_t, maxGroupSize) == number_offset);
static_assert(offsetof(ze_mutable_command_id_exp_desc_t, flags) == number_offset);
static_assert(offsetof(ze_command_list_append_launch_kernel_param_cooperative_desc_t,
                       isCooperative) == offsetof(CooperativeLaunchExtension, cooperative));
static_assert(sizeof(GroupSize) == sizeof(ze_group_size_t));

template <typename T>
struct Official {
    using Type = T;
};
template <>
struct Official<GroupSize> {
    using Type = ze_group_size_t;
};
template <>
struct Official<const NumberExtension*> {
    using Type = const ze_mutable_command_id_exp_desc_t*;
};
template <>
struct Official<const CounterEventDescriptor*> {
    using Type = const ze_event_counter_based_desc_t*;
};
template <>
struct Official<AllocationProperties*> {
    using Type = ze_kernel_allocation_exp_properties_t*;
};
template <typename... Parameters>
struct Official<ze_result_t(Parameters...)> {
    using Type = ze_result_t(typename Official<Parameters>::Type...);
};

#define ZESHIM_CHECK_TYPE(name, ...) \
    static_assert(std::is_same_v<Official<signature::name>::Type, decltype(::name)>);
ZESHIM_FUNCTIONS(ZESHIM_CHECK_TYPE, ZESHIM_CHECK_TYPE)

struct Slots {
#define ZESHIM_SLOT(name, arity, table, slot, minor) static constexpr std::size_t name = slot;
    ZESHIM_FUNCTIONS(ZESHIM_SLOT, ZESHIM_SLOT)
};

// The slots that the oldest headers lack. Clients in the tests cover the others.
#define ZESHIM_CHECK_SLOT(table, member) \
    static_assert(offsetof(table, pfn##member) == Slots::zeCommandList##member * sizeof(void*))
ZESHIM_CHECK_SLOT(ze_command_list_dditable_t, HostSynchronize);
ZESHIM_CHECK_SLOT(ze_command_list_dditable_t, AppendLaunchKernelWithParameters);
ZESHIM_CHECK_SLOT(ze_command_list_dditable_t, AppendLaunchKernelWithArguments);
ZESHIM_CHECK_SLOT(ze_command_list_dditable_t, ImmediateAppendCommandListsWithParameters);
ZESHIM_CHECK_SLOT(ze_command_list_exp_dditable_t, ImmediateAppendCommandListsExp);
ZESHIM_CHECK_SLOT(ze_command_list_exp_dditable_t, GetNextCommandIdExp);
ZESHIM_CHECK_SLOT(ze_command_list_exp_dditable_t, GetNextCommandIdWithKernelsExp);
ZESHIM_CHECK_SLOT(ze_command_list_exp_dditable_t, UpdateMutableCommandKernelsExp);
static_assert(offsetof(ze_device_dditable_t, pfnGetGlobalTimestamps) ==
              Slots::zeDeviceGetGlobalTimestamps * sizeof(void*));
static_assert(offsetof(ze_device_dditable_t, pfnSynchronize) ==
              Slots::zeDeviceSynchronize * sizeof(void*));
static_assert(offsetof(ze_event_dditable_t, pfnCounterBasedCreate) ==
              Slots::zeEventCounterBasedCreate * sizeof(void*));
static_assert(offsetof(ze_kernel_exp_dditable_t, pfnGetAllocationPropertiesExp) ==
              Slots::zeKernelGetAllocationPropertiesExp * sizeof(void*));

}  // namespace
}  // namespace zeshim
#endif
#endif
