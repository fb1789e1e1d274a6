#include "cli/process/level_zero.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <map>

#include "base/file.hpp"
#include "cli/command.hpp"
#include "formats/native/binary.hpp"
#include "policies/device.hpp"
#include "shim/driver/level_zero.hpp"
#include "shim/driver/module_descriptor.hpp"

#define ZE(name) function<decltype(name)>(#name)

namespace zeshim::cli {
namespace {

void* load(const std::string& name) {
    void* const library = ::dlopen(name.c_str(), RTLD_NOW);
    if (library == nullptr) throw CommandError(fmt::format("cannot load {}", ::dlerror()));
    return library;
}

// With links resolved, so that the name shows the version.
std::string file_of(void* library) {
    link_map* map = nullptr;
    const bool is_known =
        library && ::dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0;
    return is_known ? real_path(map->l_name) : "";
}

std::string_view meaning(ze_result_t result) {
    std::map<ze_result_t, std::string_view> known{
        {ZE_RESULT_ERROR_UNINITIALIZED, " (no driver found a device)"},
        {ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, " (the build failed)"},
        {ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, " (the binary is not for this device and driver)"},
        {ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, " (the module imports symbols from another)"},
        {ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE,
         " (the driver lacks a library, such as its compiler)"}};
    return known[result];
}

// Level Zero's lists are asked for twice: for the count, then for the items.
template <typename Item, typename Ask>
std::vector<Item> list_of(Ask ask) {
    std::uint32_t count = 0;
    ask(&count, nullptr);
    std::vector<Item> items(count);
    if (count > 0) ask(&count, items.data());
    return items;
}

}  // namespace

template <typename Signature>
Signature* LevelZero::function(const char* name) {
    trace_.call.set(name);
    void* address = ::dlsym(shim_, name);
    if (address == nullptr) address = ::dlsym(loader_, name);
    if (address == nullptr) throw CommandError(fmt::format("the loader lacks {}", name));
    return reinterpret_cast<Signature*>(address);
}

template <typename Handle>
Owned<Handle> LevelZero::own(Handle handle, const char* destroyer) {
    return {handle,
            [this, destroyer](Handle each) { function<ze_result_t(Handle)>(destroyer)(each); }};
}

void LevelZero::check(ze_result_t result, const std::string& detail) const {
    if (result == ZE_RESULT_SUCCESS) return;
    throw CommandError(fmt::format("{} failed with {:#x}{}{}{}", trace_.call.get(),
                                   static_cast<std::uint32_t>(result), meaning(result),
                                   detail.empty() ? "" : ": ", detail));
}

LevelZero::LevelZero(const std::string& shim_path, std::string simulated_family, Trace& trace)
    : trace_(trace), simulated_family_(std::move(simulated_family)) {
    trace_.call.set("dlopen");
    loader_ = load("libze_loader.so.1");
    trace_.loader.set(file_of(loader_));
    // By hand, because the loader unloads a driver that finds no device.
    if (::getenv("ZE_ENABLE_ALT_DRIVERS") == nullptr) {
        trace_.driver.set(file_of(::dlopen("libze_intel_gpu.so.1", RTLD_LAZY)));
    }
    shim_ = load(shim_path);
}

std::vector<LevelZero::Gpu> LevelZero::gpus() {
    check(ZE(zeInit)(ZE_INIT_FLAG_GPU_ONLY));
    std::vector<Gpu> found;
    for (ze_driver_handle_t driver : list_of<ze_driver_handle_t>(
             [&](auto*count, auto items) { check(ZE(zeDriverGet)(count, items)); })) {
        for (ze_device_handle_t device : list_of<ze_device_handle_t>(
                 [&](auto*count, auto items) { check(ZE(zeDeviceGet)(driver, count, items)); })) {
            NumberExtension ip_version{.stype = stype_device_ip_version};
            ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                              .pNext = &ip_version};
            check(ZE(zeDeviceGetProperties)(device, &properties));
            if (properties.type != ZE_DEVICE_TYPE_GPU) continue;
            const ze_context_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
            ze_context_handle_t context = nullptr;
            check(ZE(zeContextCreate)(driver, &descriptor, &context));
            found.push_back({device, own(context, "zeContextDestroy"),
                             device_family(ip_version.number, properties.deviceId),
                             properties.numSlices * properties.numSubslicesPerSlice *
                                 properties.numEUsPerSubslice * properties.numThreadsPerEU});
            ++trace_.gpus;
        }
    }
    if (found.empty()) throw CommandError("no driver lists a GPU");
    // An old driver takes a name that it does not know for its default device.
    trace_.lacks_device = !simulated_family_.empty() && !trace_.driver.get().empty() &&
                          found.front().family != simulated_family_;
    if (trace_.lacks_device)
        throw CommandError(trace_.driver.get() + " is too old to simulate this device");
    return found;
}

std::string LevelZero::text_of(ze_module_build_log_handle_t log) {
    std::size_t size = 0;
    ZE(zeModuleBuildLogGetString)(log, &size, nullptr);
    std::string chars(size, '\0');
    ZE(zeModuleBuildLogGetString)(log, &size, chars.data());
    chars.erase(chars.find_last_not_of(std::string_view("\0\n ", 3)) + 1);
    return chars.erase(0, chars.find_first_not_of("\n "));
}

Owned<ze_module_handle_t> LevelZero::create_module(const Gpu& gpu, const ModuleSource& source) {
    const ModuleDescriptor descriptor(source);
    ze_module_handle_t module = nullptr;
    ze_module_build_log_handle_t log = nullptr;
    const ze_result_t result =
        ZE(zeModuleCreate)(gpu.context.get(), gpu.device, descriptor.get(), &module, &log);
    const auto owned_log = own(log, "zeModuleBuildLogDestroy");
    if (result != ZE_RESULT_SUCCESS) {
        const std::string messages = log != nullptr ? text_of(log) : "";
        trace_.call.set("zeModuleCreate");
        if (source.opencl_c && result == ZE_RESULT_ERROR_INVALID_ENUMERATION) return nullptr;
        check(result, messages);
    }
    return own(module, "zeModuleDestroy");
}

bool LevelZero::has_imports(ze_module_handle_t module) {
    ze_module_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
    check(ZE(zeModuleGetProperties)(module, &properties));
    return (properties.flags & ZE_MODULE_PROPERTY_FLAG_IMPORTS) != 0;
}

Bytes LevelZero::native_binary(ze_module_handle_t module) {
    std::size_t size = 0;
    check(ZE(zeModuleGetNativeBinary)(module, &size, nullptr));
    Bytes binary(size);
    check(ZE(zeModuleGetNativeBinary)(module, &size, binary.data()));
    return binary;
}

void LevelZero::link(ze_module_handle_t importer, ze_module_handle_t exporter) {
    std::array modules{importer, exporter};
    check(ZE(zeModuleDynamicLink)(modules.size(), modules.data(), nullptr));
}

std::vector<std::string> LevelZero::kernel_names(ze_module_handle_t module) {
    const auto listed = list_of<const char*>(
        [&](auto* count, auto items) { check(ZE(zeModuleGetKernelNames)(module, count, items)); });
    std::vector<std::string> names(listed.begin(), listed.end());
    std::erase(names, native::symbol_table_name);
    std::ranges::sort(names);  // the driver's order varies between builds
    return names;
}

Owned<ze_kernel_handle_t> LevelZero::create_kernel(ze_module_handle_t module,
                                                   const std::string& name) {
    const ze_kernel_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                      .pKernelName = name.c_str()};
    ze_kernel_handle_t kernel = nullptr;
    check(ZE(zeKernelCreate)(module, &descriptor, &kernel), "kernel " + name);
    return own(kernel, "zeKernelDestroy");
}

// The shim answers this query for the build that would run, and so must know which.
void LevelZero::wait_for_decision(ze_kernel_handle_t kernel) {
    std::uint32_t side = 0;
    ZE(zeKernelSuggestGroupSize)(kernel, 1, 1, 1, &side, &side, &side);
}

void LevelZero::append_launch_with_arguments(const Gpu& gpu, ze_kernel_handle_t kernel) {
    // Old headers lack the call and its group size, which is laid out like a group count.
    using Launch = ze_result_t(ze_command_list_handle_t, ze_kernel_handle_t, ze_group_count_t,
                               ze_group_count_t, void**, const void*, ze_event_handle_t,
                               std::uint32_t, ze_event_handle_t*);
    const ze_command_list_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list = nullptr;
    check(ZE(zeCommandListCreate)(gpu.context.get(), gpu.device, &descriptor, &list));
    const auto owned_list = own(list, "zeCommandListDestroy");
    constexpr ze_group_count_t one{1, 1, 1};
    void* no_argument = nullptr;
    function<Launch>("zeCommandListAppendLaunchKernelWithArguments")(
        list, kernel, one, one, &no_argument, nullptr, nullptr, 0, nullptr);
}

void LevelZero::run(const Gpu& gpu, ze_kernel_handle_t kernel, const Launches& launches,
                    std::span<std::uint32_t> data) {
    ze_context_handle_t context = gpu.context.get();
    const ze_device_mem_alloc_desc_t memory{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* words = nullptr;
    check(ZE(zeMemAllocDevice)(context, &memory, data.size_bytes(), sizeof data[0], gpu.device,
                               &words));
    const Owned<void*> owned_words(words, [&](void* address) { ZE(zeMemFree)(context, address); });

    const ze_command_queue_desc_t queue{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                        .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    ze_command_list_handle_t list = nullptr;
    check(ZE(zeCommandListCreateImmediate)(context, gpu.device, &queue, &list));
    const auto owned_list = own(list, "zeCommandListDestroy");
    const auto copy = [&](void* to, const void* from) {
        check(ZE(zeCommandListAppendMemoryCopy)(list, to, from, data.size_bytes(), nullptr, 0,
                                                nullptr));
    };
    copy(words, data.data());
    check(ZE(zeKernelSetGroupSize)(kernel, launches.group_items, 1, 1));
    check(ZE(zeKernelSetArgumentValue)(kernel, 0, sizeof words, static_cast<void*>(&words)));
    check(ZE(zeKernelSetArgumentValue)(kernel, 1, sizeof launches.number, &launches.number));
    const ze_group_count_t groups{
        static_cast<std::uint32_t>((data.size() - launches.table_words) / launches.group_items), 1,
        1};
    for (std::uint32_t i = 0; i < launches.times; ++i) {
        check(ZE(zeCommandListAppendLaunchKernel)(list, kernel, &groups, nullptr, 0, nullptr));
        check(ZE(zeCommandListAppendBarrier)(list, nullptr, 0, nullptr));
    }
    copy(data.data(), words);
}

}  // namespace zeshim::cli
