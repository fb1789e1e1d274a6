#include "tests/clients/session.hpp"

#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <utility>

#include "tests/clients/argument_values.hpp"
#include "tests/clients/own_memory.hpp"

namespace client {
namespace {

std::vector<uint8_t> read_bytes(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    return {std::istreambuf_iterator<char>(file), {}};
}

constexpr CooperativeDescriptor cooperative_descriptor;
constexpr void* null_buffer = nullptr;

}  // namespace

Session::Session(const Api& api, uint32_t driver_index) : api_(api) {
    uint32_t count = 0;
    CALL(DriverGet, &count, nullptr);
    std::vector<ze_driver_handle_t> drivers(count);
    CALL(DriverGet, &count, drivers.data());
    if (driver_index >= count) throw std::runtime_error("too few drivers");
    driver_ = drivers[driver_index];
    count = 1;
    CALL(DeviceGet, driver_, &count, &device_);

    const ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    CALL(ContextCreate, driver_, &context, &context_);
    at_end(api_.ContextDestroy, context_);
    out_ = device_buffer();
    in_ = device_buffer();
    const ze_command_list_desc_t list{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    CALL(CommandListCreate, context_, device_, &list, &list_);
    at_end(api_.CommandListDestroy, list_);
}

Session::~Session() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
}

void* Session::device_buffer() {
    const ze_device_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    void* buffer = nullptr;
    CALL(MemAllocDevice, context_, &description, 4 << 20, 64, device_, &buffer);
    at_end(api_.MemFree, context_, buffer);
    return buffer;
}

void Session::print_device() const {
    ze_device_properties_t properties{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CALL(DeviceGetProperties, device_, &properties);
    std::printf("%s: %s\n", properties.type == ZE_DEVICE_TYPE_GPU ? "GPU" : "other device",
                properties.name);
}

void Session::create_module(const std::string& path, ze_module_format_t format) {
    std::vector<std::vector<uint8_t>> inputs{read_bytes(path)};
    for (const std::string& more : std::exchange(more_inputs, {})) {
        inputs.push_back(read_bytes(more));
    }
    const std::string options = std::exchange(flags, {});
    const auto pair = std::exchange(constant, {});
    const void* value = pair ? &pair->back() : nullptr;
    const ze_module_constants_t constants{1, pair ? &pair->front() : nullptr, &value};
    ze_module_desc_t description{ZE_STRUCTURE_TYPE_MODULE_DESC,
                                 nullptr,
                                 format,
                                 inputs[0].size(),
                                 inputs[0].data(),
                                 options.c_str(),
                                 pair ? &constants : nullptr};

    std::vector<size_t> sizes;
    std::vector<const uint8_t*> starts;
    for (const auto& input : inputs) {
        sizes.push_back(input.size());
        starts.push_back(input.data());
    }
    std::vector<const char*> all_options(inputs.size(), options.c_str());
    const ze_module_program_exp_desc_t program{ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                               nullptr,
                                               static_cast<uint32_t>(inputs.size()),
                                               sizes.data(),
                                               starts.data(),
                                               all_options.data()};
    if (inputs.size() > 1) description.pNext = &program;

    ze_module_handle_t module = nullptr;
    ze_module_build_log_handle_t log = nullptr;
    const ze_result_t result = api_.ModuleCreate(context_, device_, &description, &module, &log);
    if (log) {
        at_end(api_.ModuleBuildLogDestroy, log);
        size_t size = 0;
        CALL(ModuleBuildLogGetString, log, &size, nullptr);
        std::string text(size, '\0');
        CALL(ModuleBuildLogGetString, log, &size, text.data());
        if (text[0] != '\0') std::fprintf(stderr, "build log: %s\n", text.c_str());
    }
    check(result, "zeModuleCreate");
    cleanups_before_module_ = cleanups_.size();
    at_end(api_.ModuleDestroy, module);
    modules_.push_back(module);
}

void Session::save_native_binary(const std::string& path) const {
    size_t size = 0;
    CALL(ModuleGetNativeBinary, modules_.at(modules_.size() - 1), &size, nullptr);
    std::string binary(size, '\0');
    CALL(ModuleGetNativeBinary, modules_.back(), &size, reinterpret_cast<uint8_t*>(binary.data()));
    if (!(std::ofstream(path, std::ios::binary) << binary)) {
        throw std::runtime_error("cannot write " + path);
    }
}

void Session::print_address(const std::string& variable) const {
    size_t size = 0;
    void* address = nullptr;
    CALL(ModuleGetGlobalPointer, modules_.at(modules_.size() - 1), variable.c_str(), &size,
         &address);
    std::printf("address: %p\n", address);
}

void Session::link_modules() {
    CALL(ModuleDynamicLink, static_cast<uint32_t>(modules_.size()), modules_.data(), nullptr);
}

void Session::create_kernel(const std::string& name) {
    const ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, name.c_str()};
    CALL(KernelCreate, modules_.at(modules_.size() - 1), &description, &kernel_);
    at_end(api_.KernelDestroy, kernel_);
    arguments_ = arguments_of(name);
    ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
    CALL(KernelGetProperties, kernel_, &properties);
    std::printf("%s: spills %u bytes at SIMD%u\n", name.c_str(), properties.spillMemSize,
                properties.maxSubgroupSize);
}

void Session::destroy_module() {
    for (; cleanups_.size() > cleanups_before_module_; cleanups_.pop_back()) cleanups_.back()();
    modules_.pop_back();
}

void Session::use_suggested_group() {
    GroupSize size{};
    CALL(KernelSuggestGroupSize, kernel_, 1 << 20, 1, 1, &size.x, &size.y, &size.z);
    group_items = size.x;
    std::printf("suggested group: %u\n", size.x * size.y * size.z);
    set_group_size();
}

void Session::create_image_and_sampler() {
    const ze_image_desc_t image{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                                .type = ZE_IMAGE_TYPE_2D,
                                .format = {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT},
                                .width = 8,
                                .height = 8,
                                .depth = 1};
    CALL(ImageCreate, context_, device_, &image, &image_);
    at_end(api_.ImageDestroy, image_);
    const ze_sampler_desc_t sampler{ZE_STRUCTURE_TYPE_SAMPLER_DESC};
    CALL(SamplerCreate, context_, device_, &sampler, &sampler_);
    at_end(api_.SamplerDestroy, sampler_);
}

std::vector<Session::Argument> Session::arguments_of(const std::string& kernel) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are passed by value
    const auto of = [](const auto& value) { return Argument{sizeof value, &value}; };
    using namespace values;
    if (kernel == "sampled") {
        create_image_and_sampler();
        return {of(out_), of(image_), of(sampler_)};
    }
    if (kernel != "all_kinds") return {of(out_), of(in_), of(rounds)};
    return {of(out_),   of(in_),    of(null_buffer), {scratch_bytes, nullptr},
            of(c),      of(s),      of(rounds),      of(l),
            of(triple), of(unused), of(padded),      {more_scratch_bytes, nullptr},
            of(bytes)};
}

void Session::set_arguments() const {
    uint32_t index = 0;
    for (const Argument& argument : arguments_) {
        // The old driver refuses a pointer to a null buffer.
        const void* value = argument.value == &null_buffer ? nullptr : argument.value;
        CALL(KernelSetArgumentValue, kernel_, index++, argument.size, value);
    }
}

void Session::pass_short_lived_sampler() {
    const ze_sampler_desc_t description{ZE_STRUCTURE_TYPE_SAMPLER_DESC};
    ze_sampler_handle_t sampler = nullptr;
    CALL(SamplerCreate, context_, device_, &description, &sampler);
    // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are passed by value
    CALL(KernelSetArgumentValue, kernel_, 2, sizeof sampler, &sampler);
    CALL(SamplerDestroy, sampler);
}

void Session::set_group_size() const { CALL(KernelSetGroupSize, kernel_, group_items, 1, 1); }

void Session::use_most_cooperative_groups() {
    CALL(KernelSuggestMaxCooperativeGroupCount, kernel_, &group_count);
    std::printf("cooperative groups: %u\n", group_count);
}

void Session::signal_new_event(ze_event_pool_flags_t pool_flags) {
    const ze_event_pool_desc_t pool_description{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr,
                                                pool_flags | ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_pool_handle_t pool = nullptr;
    CALL(EventPoolCreate, context_, &pool_description, 1, &device_, &pool);
    at_end(api_.EventPoolDestroy, pool);
    const ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC};
    CALL(EventCreate, pool, &description, &event_);
    at_end(api_.EventDestroy, event_);
}

ze_event_handle_t Session::take_event() { return std::exchange(event_, nullptr); }

void Session::use_immediate_list() {
    const ze_command_queue_desc_t description{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                              .mode = ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS};
    CALL(CommandListCreateImmediate, context_, device_, &description, &list_);
    at_end(api_.CommandListDestroy, list_);
}

void Session::launch() {
    const ze_group_count_t groups{group_count, 1, 1};
    if (cooperative) {
        CALL(CommandListAppendLaunchCooperativeKernel, list_, kernel_, &groups, take_event(), 0,
             nullptr);
    } else {
        CALL(CommandListAppendLaunchKernel, list_, kernel_, &groups, take_event(), 0, nullptr);
    }
}

void Session::launch_indirect(bool multiple) {
    const ze_host_mem_alloc_desc_t description{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void* memory = nullptr;
    CALL(MemAllocHost, context_, &description, 64, 64, &memory);
    at_end(api_.MemFree, context_, memory);
    auto* groups = new (memory) ze_group_count_t{group_count, 1, 1};
    if (multiple) {
        const uint32_t* one = &groups->groupCountY;
        CALL(CommandListAppendLaunchMultipleKernelsIndirect, list_, 1, &kernel_, one, groups,
             take_event(), 0, nullptr);
    } else {
        CALL(CommandListAppendLaunchKernelIndirect, list_, kernel_, groups, take_event(), 0,
             nullptr);
    }
}

void* Session::newer_call(const char* name) const {
    void* address = nullptr;
    if (newer_calls_from == "extension") {
        CALL(DriverGetExtensionFunctionAddress, driver_, name, &address);
    } else if (newer_calls_from == "table") {
        address = api_.newer_table_entry(name);
    } else {
        address = api_.resolve(name);
    }
    if (!address) throw std::runtime_error("no " + newer_calls_from + " has " + name);
    return address;
}

void Session::launch_with_arguments() {
    std::vector<void*> pointers;
    for (Argument& argument : arguments_) {
        pointers.push_back(argument.value ? const_cast<void*>(argument.value) : &argument.size);
    }
    const char* name = "zeCommandListAppendLaunchKernelWithArguments";
    check(reinterpret_cast<LaunchWithArguments*>(newer_call(name))(
              list_, kernel_, {group_count, 1, 1}, {group_items, 1, 1}, pointers.data(),
              cooperative ? &cooperative_descriptor : nullptr, take_event(), 0, nullptr),
          name);
}

void Session::launch_with_parameters() {
    const ze_group_count_t groups{group_count, 1, 1};
    const char* name = "zeCommandListAppendLaunchKernelWithParameters";
    check(reinterpret_cast<LaunchWithParameters*>(newer_call(name))(
              list_, kernel_, &groups, cooperative ? &cooperative_descriptor : nullptr,
              take_event(), 0, nullptr),
          name);
}

void Session::print_payloads() {
    // After one more launch, only the copies that earlier ones made hold the marker.
    const decltype(values::bytes) blank{};
    const auto last = static_cast<uint32_t>(arguments_.size() - 1);
    CALL(KernelSetArgumentValue, kernel_, last, sizeof blank, &blank);
    // A null buffer is no plain value, so the shim brings the original up to date as well.
    CALL(KernelSetArgumentValue, kernel_, 0, sizeof(void*), nullptr);
    launch();
    print_memory_around({values::bytes.data(), values::bytes.size()}, {out_, in_});
}

void Session::execute(uint32_t times) {
    if (!queue_) {
        const ze_command_queue_desc_t description{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
        CALL(CommandQueueCreate, context_, device_, &description, &queue_);
        at_end(api_.CommandQueueDestroy, queue_);
    }
    CALL(CommandListClose, list_);
    for (uint32_t i = 0; i < times; ++i) {
        CALL(CommandQueueExecuteCommandLists, queue_, 1, &list_, nullptr);
        CALL(CommandQueueSynchronize, queue_, UINT64_MAX);
    }
    CALL(CommandListReset, list_);
}

}  // namespace client
