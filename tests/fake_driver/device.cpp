#include "tests/fake_driver/objects.hpp"
#include "tests/fake_driver/workers.hpp"

namespace zeshim::fake::impl {
namespace {

struct RegisterSizes {
    Chained head;
    std::uint32_t count;
    std::uint32_t* sizes;
};

// Each instantiation is the one handle of its kind.
template <typename Handle, typename T, int Instance = 0>
std::array<Handle, 1> the_only() {
    static const auto handle = static_cast<Handle>(add_permanent_object(std::make_shared<T>()));
    return {handle};
}

template <typename Properties>
void clear(Properties* properties) {
    *properties = {.stype = properties->stype, .pNext = properties->pNext};
}

}  // namespace

ze_result_t init(ze_init_flags_t) { return ZE_RESULT_SUCCESS; }

ze_result_t driver_get(std::uint32_t* count, ze_driver_handle_t* drivers) {
    return enumerate(the_only<ze_driver_handle_t, Object>(), count, drivers);
}

ze_result_t driver_properties(ze_driver_handle_t driver, ze_driver_properties_t* properties) {
    get<Object>(driver);
    clear(properties);
    properties->driverVersion = 0x01030000 + script().driver_build;
    answer_query(properties->pNext, structure::driver_ddi_handles, 1);
    return ZE_RESULT_SUCCESS;
}

ze_result_t driver_extensions(ze_driver_handle_t, std::uint32_t* count,
                              ze_driver_extension_properties_t* extensions) {
    const std::array all{
        ze_driver_extension_properties_t{ZE_MODULE_PROGRAM_EXP_NAME, ZE_MAKE_VERSION(1, 0)}};
    return enumerate(all, count, extensions);
}

ze_result_t extension_address(ze_driver_handle_t driver, const char* name, void** address) {
    get<Object>(driver);
    *address = extension_function(name);
    return *address == nullptr ? ZE_RESULT_ERROR_INVALID_ARGUMENT : ZE_RESULT_SUCCESS;
}

ze_result_t device_get(ze_driver_handle_t driver, std::uint32_t* count,
                       ze_device_handle_t* devices) {
    get<Object>(driver);
    return enumerate(the_only<ze_device_handle_t, Device>(), count, devices);
}

ze_result_t sub_devices(ze_device_handle_t device, std::uint32_t* count,
                        ze_device_handle_t* devices) {
    get<Device>(device);
    const auto tiles = the_only<ze_device_handle_t, Device, 1>();
    return enumerate(std::span(tiles.data(), device == tiles[0] ? 0 : 1), count, devices);
}

ze_result_t device_properties(ze_device_handle_t device, ze_device_properties_t* properties) {
    get<Device>(device);
    clear(properties);
    properties->type = ZE_DEVICE_TYPE_GPU;
    properties->vendorId = 0x8086;
    properties->deviceId = script().pci_id;
    properties->numThreadsPerEU = 8;
    properties->physicalEUSimdWidth = 16;
    properties->numEUsPerSubslice = 8;
    properties->numSubslicesPerSlice = 4;
    properties->numSlices = 2;
    const bool in_hertz = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    properties->timerResolution = in_hertz ? 1'000'000'000 / ns_per_tick : ns_per_tick;
    properties->timestampValidBits = 64;
    properties->kernelTimestampValidBits = 32;
    std::ranges::copy("Fake GPU", properties->name);
    answer_query(properties->pNext, structure::device_ip_version, script().ip_version);
    return ZE_RESULT_SUCCESS;
}

ze_result_t compute_properties(ze_device_handle_t device,
                               ze_device_compute_properties_t* properties) {
    get<Device>(device);
    clear(properties);
    properties->maxTotalGroupSize = device_group_limit;
    properties->maxGroupSizeX = properties->maxGroupSizeY = properties->maxGroupSizeZ =
        device_group_limit;
    properties->maxGroupCountX = properties->maxGroupCountY = properties->maxGroupCountZ =
        UINT32_MAX;
    properties->maxSharedLocalMemory = device_local_bytes;
    properties->numSubGroupSizes = 2;
    properties->subGroupSizes[0] = 16;
    properties->subGroupSizes[1] = 32;
    return ZE_RESULT_SUCCESS;
}

ze_result_t device_module_properties(ze_device_handle_t device,
                                     ze_device_module_properties_t* properties) {
    get<Device>(device);
    clear(properties);
    properties->spirvVersionSupported = ZE_MAKE_VERSION(1, 2);
    properties->maxArgumentsSize = 2048;
    auto* query = find_in_chain<RegisterSizes>(properties->pNext, structure::device_register_sizes);
    if (query != nullptr && !is_old())
        enumerate(script().register_sizes, &query->count, query->sizes);
    return ZE_RESULT_SUCCESS;
}

ze_result_t memory_properties(ze_device_handle_t device, std::uint32_t* count,
                              ze_device_memory_properties_t* memories) {
    get<Device>(device);
    const std::array all{ze_device_memory_properties_t{
        .stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES, .totalSize = script().memory_bytes}};
    return enumerate(all, count, memories);
}

ze_result_t queue_groups(ze_device_handle_t device, std::uint32_t* count,
                         ze_command_queue_group_properties_t* groups) {
    get<Device>(device);
    const std::array all{ze_command_queue_group_properties_t{
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
        .flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                 ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
        .maxMemoryFillPatternSize = 128,
        .numQueues = 1}};
    return enumerate(all, count, groups);
}

ze_result_t context_create(ze_driver_handle_t driver, const ze_context_desc_t*,
                           ze_context_handle_t* context) {
    publish(script());
    get<Object>(driver);
    return hand_out(std::make_shared<Context>(), context);
}

ze_result_t context_destroy(ze_context_handle_t context) { return destroy<Context>(context); }

ze_result_t make_resident(ze_context_handle_t context, ze_device_handle_t device, void* address,
                          std::size_t) {
    get<Device>(device);
    const auto& allocations = get<Context>(context)->allocations;
    const auto found = allocations.find(address);
    if (found != allocations.end()) ++found->second->residency_entries;
    return ZE_RESULT_SUCCESS;
}

}  // namespace zeshim::fake::impl
