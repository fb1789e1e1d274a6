// A driver that is Intel's but for a few slots. It prints what reaches the driver in each launch
// and each query of an event, and lets memory be made resident, which the no-GPU mode refuses and
// DPC++'s v2 adapter needs. With WRAPPER_CODE_DIR it saves each launch's machine code there, as
// 0.bin, 1.bin... With WRAPPER_FINISHES_EVENTS every event has ended, which a profiler waits for.

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "tests/fake_driver/calls.hpp"

namespace zeshim::fake {
namespace {

constexpr std::uint32_t newest_version = ZE_MAKE_VERSION(1, 14);

// Null slots if Intel's driver has no such table.
ze_result_t intel_table(const std::string& table, std::uint32_t version, void** slots) {
    static void* const intel = dlopen("libze_intel_gpu.so.1", RTLD_LAZY);
    const auto get = reinterpret_cast<ze_result_t (*)(std::uint32_t, void**)>(
        dlsym(intel, ("zeGet" + table + "ProcAddrTable").c_str()));
    return get != nullptr ? get(version, slots) : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

template <typename Function>
Function* intel_function(const char* table, std::size_t slot) {
    Table slots{};
    intel_table(table, newest_version, slots.data());
    return reinterpret_cast<Function*>(slots.at(slot));
}

void save_code(ze_kernel_handle_t kernel, const std::string& dir) {
    static std::atomic<unsigned> launches = 0;
    const auto get_binary =
        intel_function<ze_result_t(ze_kernel_handle_t, std::size_t*, char*)>("KernelExp", 2);
    std::size_t size = 0;
    if (get_binary == nullptr || get_binary(kernel, &size, nullptr) != ZE_RESULT_SUCCESS) return;
    std::string code(size, '\0');
    get_binary(kernel, &size, code.data());
    std::ofstream(dir + "/" + std::to_string(launches++) + ".bin", std::ios::binary) << code;
}

void describe_launch(ze_kernel_handle_t kernel) {
    ChainedWord registers{{structure::kernel_registers}};
    ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &registers};
    intel_function<decltype(zeKernelGetProperties)>("Kernel", 10)(kernel, &properties);
    std::string name(4096, '\0');
    std::size_t size = name.size();
    intel_function<decltype(zeKernelGetName)>("Kernel", 11)(kernel, &size, name.data());
    std::printf("launched %s %u %u %u\n", name.c_str(), registers.value, properties.maxSubgroupSize,
                properties.spillMemSize);
    // Python and Fortran have buffers of their own, which must not cut this line.
    std::fflush(stdout);
    if (const char* dir = std::getenv("WRAPPER_CODE_DIR")) save_code(kernel, dir);
}

template <std::size_t Slot, typename... Rest>
ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, Rest... rest) {
    const ze_result_t result =
        intel_function<decltype(launch<Slot, Rest...>)>("CommandList", Slot)(list, kernel, rest...);
    if (result == ZE_RESULT_SUCCESS) describe_launch(kernel);
    return result;
}

// The second parameter only gives the call's type.
template <std::size_t Slot, typename... Rest>
void watch(void** slots, ze_result_t (*)(ze_command_list_handle_t, ze_kernel_handle_t, Rest...)) {
    if (slots[Slot] != nullptr) slots[Slot] = reinterpret_cast<void*>(launch<Slot, Rest...>);
}

// Of the events with timestamps only the counter-based have an address, and a query of one waits.
ze_result_t query_status(ze_event_handle_t event) {
    std::uint32_t count = 1;
    ze_driver_handle_t driver = nullptr;
    void* get_address = nullptr;
    intel_function<decltype(zeDriverGet)>("Driver", 0)(&count, &driver);
    intel_function<decltype(zeDriverGetExtensionFunctionAddress)>("Driver", 5)(
        driver, "zexEventGetDeviceAddress", &get_address);
    std::uint64_t unused = 0;
    const bool has_address = get_address != nullptr &&
                             reinterpret_cast<decltype(&zexEventGetDeviceAddress)>(get_address)(
                                 event, &unused, &unused) == ZE_RESULT_SUCCESS;
    std::puts(has_address ? "queried with an address" : "queried safely");
    return intel_function<decltype(zeEventQueryStatus)>("Event", 4)(event);
}

ze_result_t report_finished(ze_event_handle_t) { return ZE_RESULT_SUCCESS; }

ze_result_t report_timestamp(ze_event_handle_t, ze_kernel_timestamp_result_t* result) {
    *result = {.global = {1000, 2000}, .context = {1000, 2000}};
    return ZE_RESULT_SUCCESS;
}

ze_result_t make_resident(ze_context_handle_t, ze_device_handle_t, void*, std::size_t) {
    return ZE_RESULT_SUCCESS;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)

ze_result_t zeGetContextProcAddrTable(std::uint32_t version, void** slots) {
    const ze_result_t result = intel_table("Context", version, slots);
    slots[4] = reinterpret_cast<void*>(make_resident);
    return result;
}

ze_result_t zeGetEventProcAddrTable(std::uint32_t version, void** slots) {
    const ze_result_t result = intel_table("Event", version, slots);
    slots[4] = reinterpret_cast<void*>(query_status);
    if (std::getenv("WRAPPER_FINISHES_EVENTS") != nullptr) {
        slots[4] = reinterpret_cast<void*>(report_finished);
        slots[6] = reinterpret_cast<void*>(report_timestamp);
    }
    return result;
}

ze_result_t zeGetCommandListProcAddrTable(std::uint32_t version, void** slots) {
    const ze_result_t result = intel_table("CommandList", version, slots);
    watch<22>(slots, decltype(&zeCommandListAppendLaunchKernel){});
    watch<23>(slots, decltype(&zeCommandListAppendLaunchCooperativeKernel){});
    if (version >= newest_version) {
        watch<36>(slots, decltype(&zeCommandListAppendLaunchKernelWithParameters){});
        watch<37>(slots, decltype(&zeCommandListAppendLaunchKernelWithArguments){});
    }
    return result;
}

// NOLINTEND(readability-identifier-naming)
}
#pragma GCC visibility pop

}  // namespace zeshim::fake
