#include "tests/fake_driver/client.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace zeshim::fake {
namespace {

constexpr std::array driver_paths{ZESHIM_FAKE_DRIVER, ZESHIM_FAKE_DRIVER_TWIN};

void* table_slot(void* loader, const char* getter_name, std::uint32_t minor, std::size_t slot) {
    using Getter = ze_result_t (*)(std::uint32_t, Table*);
    const auto getter = reinterpret_cast<Getter>(dlsym(loader, getter_name));
    Table table{};
    if (getter != nullptr) check(getter(ZE_MAKE_VERSION(1, minor), &table), getter_name);
    return table.at(slot);
}

}  // namespace

Driver& load_driver(int index) {
    void* const library = dlopen(driver_paths.at(index), RTLD_NOW);
    if (library == nullptr) throw std::runtime_error(dlerror());
    return *reinterpret_cast<Driver* (*)()>(dlsym(library, "zeshim_fake_driver"))();
}

void select_drivers(int count) {
    const std::string both = fmt::format("{},{}", driver_paths[0], driver_paths[1]);
    setenv("ZE_ENABLE_ALT_DRIVERS", count == 1 ? driver_paths[0] : both.c_str(), 1);
}

Api api_by_symbol(const std::function<void*(const char*)>& look_up) {
    Api ze;
#define ZESHIM_BY_SYMBOL(api, name, ...) \
    ze.name = reinterpret_cast<decltype(ze.name)>(look_up(#api));
    ZESHIM_FAKE_CALLS(ZESHIM_BY_SYMBOL)
    return ze;
}

Api api_by_symbol(void* library) {
    return api_by_symbol([&](const char* name) { return dlsym(library, name); });
}

Api api_by_table(void* loader, std::uint32_t minor_version) {
    check(api_by_symbol(loader).init(0), "zeInit");
    Api ze;
#define ZESHIM_BY_TABLE(api, name, table, slot, since) \
    ze.name = reinterpret_cast<decltype(ze.name)>(     \
        table_slot(loader, "zeGet" #table "ProcAddrTable", minor_version, slot));
    ZESHIM_FAKE_CALLS(ZESHIM_BY_TABLE)
    return ze;
}

void check(ze_result_t result, std::string_view what) {
    if (result == ZE_RESULT_SUCCESS) return;
    throw std::runtime_error(
        fmt::format("{} gave {:#x}", what, static_cast<std::uint32_t>(result)));
}

Client::Client(const Api& api, std::uint32_t driver_index) : ze(api) {
    check(ze.init(0), "zeInit");
    std::array<ze_driver_handle_t, 2> drivers{};
    std::uint32_t count = drivers.size();
    check(ze.driver_get(&count, drivers.data()), "zeDriverGet");
    driver = drivers.at(driver_index);
    count = 1;
    check(ze.device_get(driver, &count, &device), "zeDeviceGet");
    const ze_context_desc_t desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    check(ze.context_create(driver, &desc, &context), "zeContextCreate");
    own(context, ze.context_destroy);
    list = immediate_list();
}

Client::~Client() {
    for (; !owned_.empty(); owned_.pop_back()) owned_.back().second();
}

template <typename Handle>
Handle Client::own(Handle handle, ze_result_t (*destroyer)(Handle)) {
    owned_.emplace_back(handle, [=] { return destroyer(handle); });
    return handle;
}

void Client::destroy(void* handle) {
    const auto entry = std::find_if(owned_.rbegin(), owned_.rend(),
                                    [&](const auto& owned) { return owned.first == handle; });
    const ze_result_t result = entry->second();
    owned_.erase(std::next(entry).base());
    check(result, "destroying");
}

Client::Built Client::try_build(const ze_module_desc_t& desc) {
    Built built;
    ze_module_build_log_handle_t log = nullptr;
    built.result = ze.module_create(context, device, &desc, &built.module, &log);
    if (built.result == ZE_RESULT_SUCCESS) own(built.module, ze.module_destroy);
    if (log != nullptr) {
        own(log, ze.build_log_destroy);
        std::size_t size = 0;
        check(ze.build_log_text(log, &size, nullptr), "zeModuleBuildLogGetString");
        built.log.resize(size);
        check(ze.build_log_text(log, &size, built.log.data()), "zeModuleBuildLogGetString");
        built.log.pop_back();
        destroy(log);
    }
    return built;
}

Client::Built Client::try_build(ByteView code, const std::string& flags,
                                const Constants& constants) {
    Bytes code_copy(code.begin(), code.end());
    std::string flags_copy = flags;
    Constants constants_copy = constants;
    std::vector<std::uint32_t> ids;
    std::vector<const void*> values;
    for (const auto& [id, value] : constants_copy) {
        ids.push_back(id);
        values.push_back(&value);
    }
    const ze_module_constants_t table{static_cast<std::uint32_t>(ids.size()), ids.data(),
                                      values.data()};
    const bool native = as_text(code).starts_with("\177ELF");
    Built built =
        try_build({ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr,
                   native ? ZE_MODULE_FORMAT_NATIVE : ZE_MODULE_FORMAT_IL_SPIRV, code_copy.size(),
                   code_copy.data(), flags.empty() ? nullptr : flags_copy.c_str(),
                   ids.empty() ? nullptr : &table});
    std::ranges::fill(code_copy, 0);
    std::ranges::fill(flags_copy, '?');
    for (auto& constant : constants_copy) constant.second = 0;
    return built;
}

ze_module_handle_t Client::build(ByteView code, const std::string& flags,
                                 const Constants& constants) {
    const Built built = try_build(code, flags, constants);
    check(built.result, "zeModuleCreate");
    return built.module;
}

Bytes Client::native_binary(ze_module_handle_t module) const {
    std::size_t size = 0;
    check(ze.module_binary(module, &size, nullptr), "zeModuleGetNativeBinary");
    Bytes binary(size);
    check(ze.module_binary(module, &size, binary.data()), "zeModuleGetNativeBinary");
    return binary;
}

ze_kernel_handle_t Client::kernel(ze_module_handle_t module, const std::string& name) {
    const ze_kernel_desc_t desc{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                .pKernelName = name.c_str()};
    ze_kernel_handle_t handle = nullptr;
    check(ze.kernel_create(module, &desc, &handle), "zeKernelCreate");
    return own(handle, ze.kernel_destroy);
}

ze_command_list_handle_t Client::immediate_list(ze_command_queue_mode_t mode,
                                                ze_command_queue_flags_t flags) {
    const ze_command_queue_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .flags = flags, .mode = mode};
    ze_command_list_handle_t handle = nullptr;
    check(ze.list_create_immediate(context, device, &desc, &handle),
          "zeCommandListCreateImmediate");
    return own(handle, ze.list_destroy);
}

ze_command_list_handle_t Client::regular_list(const void* chain) {
    const ze_command_list_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, chain};
    ze_command_list_handle_t handle = nullptr;
    check(ze.list_create(context, device, &desc, &handle), "zeCommandListCreate");
    return own(handle, ze.list_destroy);
}

ze_command_queue_handle_t Client::queue() {
    const ze_command_queue_desc_t desc{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_command_queue_handle_t handle = nullptr;
    check(ze.queue_create(context, device, &desc, &handle), "zeCommandQueueCreate");
    return own(handle, ze.queue_destroy);
}

ze_event_handle_t Client::event(ze_event_pool_flags_t flags) {
    const ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                         flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_pool_handle_t pool = nullptr;
    check(ze.pool_create(context, &pool_desc, 1, &device, &pool), "zeEventPoolCreate");
    own(pool, ze.pool_destroy);
    const ze_event_desc_t desc{ZE_STRUCTURE_TYPE_EVENT_DESC};
    ze_event_handle_t handle = nullptr;
    check(ze.event_create(pool, &desc, &handle), "zeEventCreate");
    return own(handle, ze.event_destroy);
}

ze_event_handle_t Client::counter_event(std::uint32_t flags) {
    void* create = nullptr;
    check(ze.extension_address(driver, "zexCounterBasedEventCreate2", &create));
    const ChainedWord desc{.value = flags};
    ze_event_handle_t handle = nullptr;
    check(reinterpret_cast<decltype(&zexCounterBasedEventCreate2)>(create)(context, device, &desc,
                                                                           &handle));
    return own(handle, ze.event_destroy);
}

void Client::launch(ze_kernel_handle_t kernel, std::uint32_t group_items) const {
    check(ze.set_group_size(kernel, group_items, 1, 1), "zeKernelSetGroupSize");
    const ze_group_count_t groups{group_count, 1, 1};
    check(ze.launch(list, kernel, &groups, nullptr, 0, nullptr), "zeCommandListAppendLaunchKernel");
}

void Client::execute(ze_command_list_handle_t regular) {
    ze_command_queue_handle_t used = queue();
    check(ze.list_close(regular), "zeCommandListClose");
    check(ze.queue_execute(used, 1, &regular, nullptr), "zeCommandQueueExecuteCommandLists");
    check(ze.queue_synchronize(used, UINT64_MAX), "zeCommandQueueSynchronize");
    destroy(used);
}

void Client::finish() {
    ze_event_handle_t done = event();
    check(ze.append_barrier(list, done, 0, nullptr), "zeCommandListAppendBarrier");
    check(ze.event_synchronize(done, UINT64_MAX), "zeEventHostSynchronize");
}

}  // namespace zeshim::fake
