#include <dlfcn.h>
#include <pthread.h>

#include <cstdio>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "tests/fake_driver/executor.hpp"

// What the loader sees of the fake driver: its tables and its handles.
namespace zeshim::fake {
namespace {

// Current loaders dispatch through the tables that a handle starts with.
struct Dispatch {
    std::uint32_t version = 0;
    std::uint8_t valid = 1;
    std::array<Table*, 32> tables{};
};

constexpr std::array<std::string_view, 26> dispatch_order{"",
                                                          "",
                                                          "",
                                                          "",
                                                          "Global",
                                                          "Driver",
                                                          "DriverExp",
                                                          "Device",
                                                          "DeviceExp",
                                                          "Context",
                                                          "CommandQueue",
                                                          "CommandList",
                                                          "CommandListExp",
                                                          "Image",
                                                          "ImageExp",
                                                          "Mem",
                                                          "MemExp",
                                                          "Fence",
                                                          "EventPool",
                                                          "Event",
                                                          "EventExp",
                                                          "Module",
                                                          "ModuleBuildLog",
                                                          "Kernel",
                                                          "KernelExp",
                                                          "Sampler"};

using Slot = std::array<Dispatch*, 4>;

struct State : Driver {
    std::mutex mutex;
    std::string_view current_call;
    Dispatch dispatch;
    std::array<Table, dispatch_order.size()> tables{};
    std::deque<Slot> slots;
    std::vector<void*> free_slots;
    std::unordered_map<const void*, std::shared_ptr<Object>> objects;
};

// Never destroyed, since applications call in after exit has begun.
State& state() {
    static State* const instance = [] {
        const auto unlock = [] { state().mutex.unlock(); };
        pthread_atfork([] { state().mutex.lock(); }, unlock, unlock);
        auto* made = new State;
        if (executor()) executor()->configure(made->script);
        adopt_published(made->script);
        return made;
    }();
    return *instance;
}

template <typename Implementation, typename... Args>
ze_result_t enter(std::string_view call, const Implementation& implementation, Args... args) {
    // The real compiler asks the dynamic linker for its built-ins, and so needs that one's lock.
    if (Dl_info unused{}; call == "zeModuleCreate") dladdr(&dispatch_order, &unused);
    if (worker_meets_fault()) return ZE_RESULT_ERROR_UNKNOWN;
    const ze_result_t injected =
        script().before_call ? script().before_call(call) : ZE_RESULT_SUCCESS;
    const std::lock_guard lock(state().mutex);
    state().current_call = call;
    ++record().calls[call];
    if (injected != ZE_RESULT_SUCCESS) return injected;
    try {
        return implementation(args...);
    } catch (const Refusal& refusal) {
        return refusal.code;
    }
}

#define ZESHIM_ENTRY(api, name)                             \
    (reinterpret_cast<void*>(static_cast<decltype(&(api))>( \
        [](auto... args) { return enter(#api, impl::name, args...); })))

std::uint32_t minor_version() {
    constexpr std::array<std::uint32_t, 3> by_profile{3, 13, 16};
    return by_profile.at(static_cast<std::size_t>(script().profile));
}

ze_result_t fill_table(std::string_view wanted, std::uint32_t version, void** slots) {
    struct Row {
        std::string_view table;
        std::size_t slot;
        std::uint32_t since;
        void* function;
    };
#define ZESHIM_ROW(api, name, table, slot, since) Row{#table, slot, since, ZESHIM_ENTRY(api, name)},
    const std::array rows{ZESHIM_FAKE_CALLS(ZESHIM_ROW)};
    for (const Row& row : rows) {
        if (row.table == wanted && row.since <= std::min(minor_version(), version & 0xffff)) {
            slots[row.slot] = row.function;
        }
    }
    if (executor()) executor()->extend_table(wanted, slots);
    return ZE_RESULT_SUCCESS;
}

Dispatch* dispatch() {
    Dispatch& dispatch = state().dispatch;
    if (dispatch.version == 0) {
        dispatch.version = ZE_MAKE_VERSION(1, minor_version());
        for (std::size_t i = 0; i < dispatch_order.size(); ++i) {
            dispatch.tables.at(i) = &state().tables.at(i);
            fill_table(dispatch_order.at(i), dispatch.version, state().tables.at(i).data());
        }
    }
    return &dispatch;
}

}  // namespace

Script& script() { return state().script; }
Record& record() { return state().record; }

void report_misuse(const std::string& what) {
    record().misuse.push_back(std::string(state().current_call) + ": " + what);
    // Its applications know nothing of the record.
    if (executor()) std::fprintf(stderr, "driver misuse: %s\n", record().misuse.back().c_str());
}

ze_result_t enter_driver(std::string_view call, const std::function<ze_result_t()>& body) {
    return enter(call, body);
}

void* extension_function(std::string_view name) {
    if (is_old()) return nullptr;
#define ZESHIM_OFFER(api, function) \
    if (name == #api) return ZESHIM_ENTRY(api, function);
    ZESHIM_OFFER(zexKernelGetArgumentSize, argument_size)
    ZESHIM_OFFER(zexCounterBasedEventCreate2, counter_event_create)
    ZESHIM_OFFER(zexEventGetDeviceAddress, event_counter)
    ZESHIM_OFFER(zexKernelSetArgumentVariable, set_argument_variable)
    ZESHIM_OFFER(zexKernelSetVariableGroupSize, set_group_size_variable)
    ZESHIM_OFFER(zexCommandListAppendVariableLaunchKernel, launch)
    if (name == "zeCommandListIsGraphCaptureEnabledExp") {
        return reinterpret_cast<void*>(
            +[](ze_command_list_handle_t) { return script().capturing ? 0x7fff0000 : 0x7fff0001; });
    }
    if (script().profile != Profile::extension_only) return nullptr;
    ZESHIM_OFFER(zeCommandListAppendLaunchKernelWithArguments, launch_with_arguments)
    ZESHIM_OFFER(zeCommandListGetNextCommandIdExp, next_command_id)
    ZESHIM_OFFER(zeCommandListGetNextCommandIdWithKernelsExp, next_command_id_for)
    ZESHIM_OFFER(zeCommandListUpdateMutableCommandKernelsExp, update_kernels)
    return nullptr;
}

void* add_permanent_object(std::shared_ptr<Object> object) {
    State& all = state();
    if (all.free_slots.empty()) all.free_slots.push_back(&all.slots.emplace_back(Slot{dispatch()}));
    void* const handle = object->handle = all.free_slots.back();
    all.free_slots.pop_back();
    all.objects[handle] = std::move(object);
    return handle;
}

void* add_object(std::shared_ptr<Object> object) {
    ++record().live_handles;
    return add_permanent_object(std::move(object));
}

std::shared_ptr<Object> find_object(const void* handle) {
    const auto found = state().objects.find(handle);
    return found == state().objects.end() ? nullptr : found->second;
}

void remove_object(Object& object) {
    --record().live_handles;
    if (script().reuse_addresses) state().free_slots.push_back(object.handle);
    state().objects.erase(std::exchange(object.handle, nullptr));
}

ze_result_t impl::driver_api_version(ze_driver_handle_t, ze_api_version_t* version) {
    const std::uint32_t value = ZE_MAKE_VERSION(1, minor_version());
    std::memcpy(version, &value, sizeof value);
    return ZE_RESULT_SUCCESS;
}

#pragma GCC visibility push(default)
extern "C" {

Driver* zeshim_fake_driver() {
    state().workers = &shared_workers();
    return &state();
}

// Intel's driver exports the calls for variables too.
ze_result_t exported_argument_variable(ze_kernel_handle_t, std::uint32_t,
                                       const void*) asm("zexKernelSetArgumentVariable");
ze_result_t exported_argument_variable(ze_kernel_handle_t kernel, std::uint32_t index,
                                       const void* variable) {
    return enter("zexKernelSetArgumentVariable", impl::set_argument_variable, kernel, index,
                 variable);
}

#define ZESHIM_TABLE(table)                                                        \
    ze_result_t zeGet##table##ProcAddrTable(std::uint32_t version, void** slots) { \
        return fill_table(#table, version, slots);                                 \
    }
// Old loaders refuse a driver that lacks any of the tools and management tables.
#define ZESHIM_EMPTY(table) \
    ze_result_t table##ProcAddrTable(std::uint32_t, void**) { return ZE_RESULT_SUCCESS; }

// clang-format off
ZESHIM_TABLE(Global) ZESHIM_TABLE(Driver) ZESHIM_TABLE(Device) ZESHIM_TABLE(DeviceExp)
ZESHIM_TABLE(Context) ZESHIM_TABLE(CommandQueue) ZESHIM_TABLE(CommandList)
ZESHIM_TABLE(CommandListExp) ZESHIM_TABLE(Image) ZESHIM_TABLE(ImageExp) ZESHIM_TABLE(Fence)
ZESHIM_TABLE(EventPool) ZESHIM_TABLE(Event) ZESHIM_TABLE(EventExp) ZESHIM_TABLE(Module)
ZESHIM_TABLE(ModuleBuildLog) ZESHIM_TABLE(Kernel) ZESHIM_TABLE(KernelExp) ZESHIM_TABLE(Sampler)
ZESHIM_TABLE(PhysicalMem) ZESHIM_TABLE(Mem) ZESHIM_TABLE(VirtualMem)
ZESHIM_TABLE(FabricVertexExp) ZESHIM_TABLE(FabricEdgeExp)

ZESHIM_EMPTY(zesGetDevice) ZESHIM_EMPTY(zesGetDiagnostics) ZESHIM_EMPTY(zesGetDriver)
ZESHIM_EMPTY(zesGetEngine) ZESHIM_EMPTY(zesGetFabricPort) ZESHIM_EMPTY(zesGetFan)
ZESHIM_EMPTY(zesGetFirmware) ZESHIM_EMPTY(zesGetFrequency) ZESHIM_EMPTY(zesGetLed)
ZESHIM_EMPTY(zesGetMemory) ZESHIM_EMPTY(zesGetPerformanceFactor) ZESHIM_EMPTY(zesGetPower)
ZESHIM_EMPTY(zesGetPsu) ZESHIM_EMPTY(zesGetRas) ZESHIM_EMPTY(zesGetScheduler)
ZESHIM_EMPTY(zesGetStandby) ZESHIM_EMPTY(zesGetTemperature) ZESHIM_EMPTY(zetGetCommandList)
ZESHIM_EMPTY(zetGetContext) ZESHIM_EMPTY(zetGetDebug) ZESHIM_EMPTY(zetGetDevice)
ZESHIM_EMPTY(zetGetKernel) ZESHIM_EMPTY(zetGetMetricGroupExp) ZESHIM_EMPTY(zetGetMetricGroup)
ZESHIM_EMPTY(zetGetMetric) ZESHIM_EMPTY(zetGetMetricQueryPool) ZESHIM_EMPTY(zetGetMetricQuery)
ZESHIM_EMPTY(zetGetMetricStreamer) ZESHIM_EMPTY(zetGetModule) ZESHIM_EMPTY(zetGetTracerExp)
// clang-format on
}
#pragma GCC visibility pop

}  // namespace zeshim::fake
