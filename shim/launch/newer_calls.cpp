#include "shim/launch/newer_calls.hpp"

#include <algorithm>

#include "shim/driver/raw_handles.hpp"
#include "shim/launch/emulation.hpp"
#include "shim/launch/routing.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

using WithArguments = signature::zeCommandListAppendLaunchKernelWithArguments*;
using WithParameters = signature::zeCommandListAppendLaunchKernelWithParameters*;

// For a kernel that the shim does not know, whose driver it therefore cannot tell.
constinit std::atomic<Driver*> last_driver_asked = nullptr;

const char* call_name(const NewerLaunch& launch) {
    return launch.size ? with_arguments_name : with_parameters_name;
}

LaunchChoice& choice_for(Driver& driver, const NewerLaunch& launch) {
    return launch.size ? driver.with_arguments : driver.with_parameters;
}

// How a loader says that the driver has no such function.
bool is_refusal(ze_result_t result) {
    return result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE ||
           result == ZE_RESULT_ERROR_UNINITIALIZED || result == ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
}

ze_result_t call(void* with_arguments, void* with_parameters, const NewerLaunch& launch) {
    if (launch.size) {
        return reinterpret_cast<WithArguments>(with_arguments)(
            launch.list, launch.kernel, *launch.groups, *launch.size, launch.arguments, launch.next,
            launch.signal, launch.wait_count, launch.waits);
    }
    return reinterpret_cast<WithParameters>(with_parameters)(
        launch.list, launch.kernel, launch.groups, launch.next, launch.signal, launch.wait_count,
        launch.waits);
}

ze_result_t call_loader(const Api& api, const NewerLaunch& launch) {
    return call(
        reinterpret_cast<void*>(api.zeCommandListAppendLaunchKernelWithArguments.pointer()),
        reinterpret_cast<void*>(api.zeCommandListAppendLaunchKernelWithParameters.pointer()),
        launch);
}

// Calls `then` with every handle in the form that `convert` gives.
template <typename Convert, typename Then>
ze_result_t with_handles(NewerLaunch launch, Convert convert, Then then) {
    if (!raw_handles::in_use) return then(launch);
    std::array<ze_event_handle_t, 32> few{};
    std::vector<ze_event_handle_t> many;
    if (launch.waits) {
        if (launch.wait_count > few.size() &&
            !guarded("converting handles", [&] { many.resize(launch.wait_count); })) {
            return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
        }
        ze_event_handle_t* converted = many.empty() ? few.data() : many.data();
        std::transform(launch.waits, launch.waits + launch.wait_count, converted, convert);
        launch.waits = converted;
    }
    launch.list = convert(launch.list);
    launch.kernel = convert(launch.kernel);
    launch.signal = convert(launch.signal);
    return then(launch);
}

ze_result_t call_extension(void* function, const NewerLaunch& launch) {
    if (!function) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    return with_handles(
        launch, [](auto handle) { return raw_handles::raw(handle); },
        [&](const NewerLaunch& raw) { return call(function, function, raw); });
}

// Through the driver's own function: by extension address, or else through the loader.
ze_result_t forward(const Api& api, KernelHandle& kernel, const NewerLaunch& launch,
                    void* extension) {
    // The driver sets the state only of the kernel that it launches, and the original needs it too.
    const bool sets_state = launch.size && kernel.may_run_rebuild() && kernel.signature();
    if (sets_state) {
        if (const ze_result_t result = set_launch_state(api, kernel, launch)) return result;
    } else if (launch.size) {
        kernel.retire_rebuild();
    }
    const LaunchExtensions extensions = read_launch_extensions(launch.next);
    const LaunchDemands demands{.groups = launch.groups,
                                .cooperative = extensions.cooperative,
                                .brings_arguments = sets_state,
                                .original_only = extensions.has_unknown};
    return route_launch(api, kernel, launch.list, launch.signal, demands,
                        [&](ze_kernel_handle_t chosen, ze_event_handle_t signal) {
                            NewerLaunch routed = launch;
                            routed.kernel = chosen;
                            routed.signal = signal;
                            const ze_result_t result = extension ? call_extension(extension, routed)
                                                                 : call_loader(api, routed);
                            if (result == ZE_RESULT_SUCCESS && launch.size && !sets_state) {
                                kernel.note_launch_state(*launch.size, launch.arguments);
                            }
                            return result;
                        });
}

bool loader_has_call(const Api& api, const NewerLaunch& launch) {
    return launch.size ? bool(api.zeCommandListAppendLaunchKernelWithArguments)
                       : bool(api.zeCommandListAppendLaunchKernelWithParameters);
}

// Whether the application would not have found the call without the shim. It may have probed
// before its device was known, or by a weak symbol, and has no other path now: it must be served.
bool was_offered(const Api& api, Driver& driver, const NewerLaunch& launch) {
    return launch.by_extension_address ? !choice_for(driver, launch).extension
                                       : !loader_has_call(api, launch);
}

bool expects_refusal(Driver& driver, const NewerLaunch& launch) {
    return launch.size && !launch.by_extension_address && !driver.with_arguments.seen_to_work &&
           driver.api_version < ZE_MAKE_VERSION(1, 14);
}

// After a refusal the application must find its kernel as it left it, so the state is set last.
ze_result_t forward_to_original(const Api& api, KernelHandle& kernel, const NewerLaunch& launch) {
    if (const ze_result_t result = call_loader(api, launch)) return result;
    kernel.device().driver->with_arguments.seen_to_work = true;
    mutable_commands::take(launch.list);
    if (!kernel.signature() || set_launch_state(api, kernel, launch) != ZE_RESULT_SUCCESS) {
        kernel.retire_rebuild();
    }
    kernel.count(kernel.choose(api, {.original_only = true}), launch.groups);
    return ZE_RESULT_SUCCESS;
}

ze_result_t launch_by(LaunchPath path, const Api& api, KernelHandle& kernel,
                      const NewerLaunch& launch) {
    Driver& driver = *kernel.device().driver;
    // The path is the driver's, and may have been settled through a route that has the call.
    const bool lacks_path = path == LaunchPath::off
                                ? was_offered(api, driver, launch)
                                : path == LaunchPath::native && !loader_has_call(api, launch);
    if (path == LaunchPath::emulated || lacks_path) return emulate_launch(api, kernel, launch);
    if (path == LaunchPath::off && kernel.may_run_rebuild() && expects_refusal(driver, launch)) {
        return forward_to_original(api, kernel, launch);
    }
    void* extension = choice_for(driver, launch).extension;
    // Such a caller may pass events of a driver extension's, which the loader cannot unwrap.
    const bool by_extension = path == LaunchPath::extension || launch.by_extension_address;
    return forward(api, kernel, launch, by_extension ? extension : nullptr);
}

Settings driver_settings(const DeviceInfo* device) {
    return runtime()
        .config.resolve({.app = runtime().app, .device = device, .script = runtime().script})
        .settings;
}

bool is_off(const Settings& settings) {
    return settings.mode == Mode::observe ||
           settings.launch_fallback.mode == LaunchFallbackMode::off;
}

void settle(Driver& driver, const NewerLaunch& launch, LaunchPath path, const char* why) {
    constexpr std::array names{"undecided", "native", "extension", "emulated", "off"};
    choice_for(driver, launch).path = path;
    guarded("logging the launch path", [&] {
        runtime().log.write(log::LaunchPath{.driver_version = driver.version,
                                            .call = call_name(launch),
                                            .path = names.at(static_cast<std::size_t>(path)),
                                            .detail = why});
    });
}

// No query tells whether a driver has the call, so the first launch finds out. Racing first
// launches each try for themselves, since one may block; the first to know settles it.
[[gnu::noinline]] ze_result_t launch_first(const Api& api, KernelHandle& kernel,
                                           const NewerLaunch& launch) {
    Driver& driver = *kernel.device().driver;
    LaunchChoice& choice = choice_for(driver, launch);
    const auto choose = [&](LaunchPath path, const char* why) {
        const std::lock_guard guard(choice.deciding);
        if (choice.path == LaunchPath::undecided) settle(driver, launch, path, why);
        return choice.path.load();
    };
    const auto launch_as = [&](LaunchPath path, const char* why) {
        return launch_by(choose(path, why), api, kernel, launch);
    };

    Settings settings;
    if (!guarded("choosing a launch path",
                 [&] { settings = driver_settings(&kernel.device().info); })) {
        return launch_by(LaunchPath::off, api, kernel, launch);
    }
    if (is_off(settings)) {
        return launch_as(LaunchPath::off,
                         was_offered(api, driver, launch)
                             ? "a program that has found the call still gets it emulated"
                             : "the configuration leaves it alone");
    }
    if (settings.launch_fallback.mode == LaunchFallbackMode::always) {
        return launch_as(LaunchPath::emulated, "launch_fallback.mode is \"always\"");
    }

    const bool loader_has_it = loader_has_call(api, launch);
    const bool must_bypass_loader =
        launch.by_extension_address && choice.extension && raw_handles::in_use;
    if (loader_has_it && !must_bypass_loader) {
        const ze_result_t result = forward(api, kernel, launch, nullptr);
        if (result == ZE_RESULT_SUCCESS) choose(LaunchPath::native, "the driver has the call");
        // Bad input proves nothing, and a driver that has the call refuses unknown extensions too.
        if (!is_refusal(result)) return result;
        if (read_launch_extensions(launch.next).has_unknown) {
            return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
        }
    }
    if (void* extension = driver.extension(api, call_name(launch))) {
        choice.extension = extension;
        return launch_as(LaunchPath::extension, "the driver has the call by extension address");
    }
    return launch_as(LaunchPath::emulated,
                     loader_has_it ? "the driver refuses the call" : "the loader lacks the call");
}

[[gnu::noinline]] ze_result_t launch_unknown_kernel(const Api& api, const NewerLaunch& launch) {
    Driver* driver = launch.by_extension_address ? last_driver_asked.load() : nullptr;
    const bool may_supply = may_supply_launches(driver);
    if (may_supply && (!launch.list || !launch.kernel)) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;

    mutable_commands::take(launch.list);
    void* extension = driver ? choice_for(*driver, launch).extension.load() : nullptr;
    const ze_result_t result =
        extension ? call_extension(extension, launch) : call_loader(api, launch);
    if (!may_supply || !is_refusal(result)) return result;
    return refuse_launch(nullptr, "the shim did not see this kernel being created");
}

bool blocks_on_events(const NewerLaunch& launch) {
    return launch.wait_count != 0 && launch.waits && immediate_lists::is_synchronous(launch.list);
}

[[gnu::noinline]] ze_result_t launch_known(const Api& api, KernelHandle& kernel,
                                           const NewerLaunch& launch) {
    const LaunchPath path = choice_for(*kernel.device().driver, launch).path;
    if (path == LaunchPath::undecided) [[unlikely]] {
        return launch_first(api, kernel, launch);
    }
    return launch_by(path, api, kernel, launch);
}

ze_result_t emulate_on(ze_kernel_handle_t target, const Api& api, KernelHandle& kernel,
                       const NewerLaunch& launch) {
    ze_result_t result = set_arguments(
        *kernel.signature(), launch.arguments,
        [&](auto... argument) { return api.zeKernelSetArgumentValue(target, argument...); });
    if (result != ZE_RESULT_SUCCESS) return result;
    result = api.zeCommandListAppendLaunchKernel(launch.list, target, launch.groups, launch.signal,
                                                 launch.wait_count, launch.waits);
    if (result == ZE_RESULT_SUCCESS) kernel.count_emulated();
    return result;
}

// The fast case: only values differ from the last launch, so its choice holds. Empty if nothing has
// been appended, and the general case is to take over.
std::optional<ze_result_t> launch_fast(const Api& api, KernelHandle& kernel,
                                       const NewerLaunch& launch) {
    const LaunchPath path = kernel.device().driver->with_arguments.path;
    const bool is_native = path == LaunchPath::native && loader_has_call(api, launch);
    if ((!is_native && path != LaunchPath::emulated) || launch.next || !launch.arguments ||
        (launch.wait_count != 0 && !launch.waits) || mutable_commands::any_waiting() ||
        (launch.by_extension_address && raw_handles::in_use)) {
        return std::nullopt;
    }
    ze_kernel_handle_t target = kernel.fast_target(launch.groups, *launch.size, launch.arguments);
    if (!target) return std::nullopt;
    const ze_result_t result =
        is_native ? api.zeCommandListAppendLaunchKernelWithArguments(
                        launch.list, target, *launch.groups, *launch.size, launch.arguments,
                        nullptr, launch.signal, launch.wait_count, launch.waits)
                  : emulate_on(target, api, kernel, launch);
    if (result == ZE_RESULT_SUCCESS) [[likely]] {
        kernel.count_fast();
        return result;
    }
    kernel.leave_fast_path();
    if (target != kernel.original() && may_try_again(result, launch.list)) return std::nullopt;
    return result;
}

constinit std::atomic<const Api*> extension_api = nullptr;

ze_result_t launch_by_extension_address(NewerLaunch launch) {
    launch.by_extension_address = true;
    return with_handles(
        launch, [](auto handle) { return raw_handles::wrapped(handle); },
        [](const NewerLaunch& wrapped) { return launch_newer(*extension_api, wrapped); });
}

ze_result_t extension_with_arguments(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                     ze_group_count_t groups, GroupSize size, void** arguments,
                                     const void* next, ze_event_handle_t signal,
                                     std::uint32_t wait_count, ze_event_handle_t* waits) {
    return launch_by_extension_address(
        {list, kernel, &groups, &size, arguments, next, signal, wait_count, waits});
}

ze_result_t extension_with_parameters(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                      const ze_group_count_t* groups, const void* next,
                                      ze_event_handle_t signal, std::uint32_t wait_count,
                                      ze_event_handle_t* waits) {
    return launch_by_extension_address(
        {list, kernel, groups, nullptr, nullptr, next, signal, wait_count, waits});
}

}  // namespace

ze_result_t launch_newer(const Api& api, const NewerLaunch& launch) noexcept {
    KernelHandle* kernel = kernels.find(launch.kernel);
    if (!kernel || !launch.list) [[unlikely]]
        return launch_unknown_kernel(api, launch);

    if (!launch.size) return launch_known(api, *kernel, launch);

    // What it waits for may be another thread's launch of this kernel, which needs the lock.
    if (blocks_on_events(launch)) {
        api.zeCommandListAppendWaitOnEvents(launch.list, launch.wait_count, launch.waits);
    }
    const std::lock_guard guard(kernel->state_lock);
    if (const std::optional<ze_result_t> result = launch_fast(api, *kernel, launch)) return *result;
    return launch_known(api, *kernel, launch);
}

bool may_supply_launches(const Driver* driver) noexcept {
    if (!driver) return !is_off(runtime().settings);
    bool may = false;
    guarded("reading the launch policy", [&] {
        const DeviceInfo any_device{.driver_version = driver->version};
        may = !is_off(driver_settings(&any_device));
    });
    return may;
}

void* launch_extension(const Api& api, Driver& driver, std::string_view name, void* real) {
    if (!real && !may_supply_launches(&driver)) return nullptr;
    const bool arguments = name == with_arguments_name;
    (arguments ? driver.with_arguments : driver.with_parameters).extension = real;
    extension_api = &api;
    last_driver_asked = &driver;
    return arguments ? reinterpret_cast<void*>(extension_with_arguments)
                     : reinterpret_cast<void*>(extension_with_parameters);
}

}  // namespace zeshim
