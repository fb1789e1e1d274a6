#include <bit>

#include "tests/fake_driver/objects.hpp"

namespace zeshim::fake {
namespace {

std::uint32_t reported_group_limit(const Code& code) {
    return is_old() ? device_group_limit : code.max_group_items();
}

std::uint32_t reported_spill(const Code& code) {
    const std::uint32_t spill = code.variant.spill;
    return is_old() && spill != 0 ? std::bit_ceil(spill) : spill;
}

}  // namespace

void assign_group(const Code& code, KernelState& state, const Dim3& group) {
    require(items_in(group) != 0, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    require(items_in(group) <= reported_group_limit(code) &&
                code.required_group.value_or(group) == group,
            ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
    state.group = group;
}

void assign_argument(const Code& code, KernelState& state, std::uint32_t index, std::size_t size,
                     const void* value) {
    require(index < code.arguments.size(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    const Type& type = code.arguments[index];
    require(!type.is_value() || size != 0, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    require(value != nullptr || (type.kind != Type::image && type.kind != Type::sampler),
            ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    if (type.is_value() && size > type.size()) report_misuse("an oversized argument");

    // A short value is cut off in silence, and a null one is zero.
    Bytes& bytes = state.arguments[index];
    bytes.resize(type.size());
    const std::size_t length = type.is_value() ? std::min(size, bytes.size()) : bytes.size();
    if (type.kind == Type::local) value = &size;
    if (value == nullptr) {
        std::memset(bytes.data(), 0, length);
    } else {
        std::memcpy(bytes.data(), value, length);
    }
}

std::uint64_t local_bytes(const Code& code, const KernelState& state) {
    std::uint64_t total = code.local_bytes;
    for (std::size_t i = 0; i < code.arguments.size(); ++i) {
        if (code.arguments[i].kind != Type::local || state.arguments[i].empty()) continue;
        std::size_t size = 0;
        std::memcpy(&size, state.arguments[i].data(), sizeof size);
        total += size;
    }
    return total;
}

std::uint32_t cooperative_limit(const Code& code, const KernelState& state) {
    constexpr std::uint32_t eus = 64;
    const std::uint64_t threads = (items_in(state.group) - 1) / code.variant.simd + 1;
    return eus * code.threads_per_eu() / threads;
}

namespace impl {

ze_result_t kernel_create(ze_module_handle_t module, const ze_kernel_desc_t* desc,
                          ze_kernel_handle_t* handle) {
    worker_creates_kernel();
    const auto kernel = std::make_shared<Kernel>();
    kernel->module = get<Module>(module);
    require(desc != nullptr && desc->pKernelName != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    const Program& program = kernel->module->program;
    require(program.imports.empty(), ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED);
    const auto code = std::ranges::find(program.kernels, desc->pKernelName, &Code::name);
    require(code != program.kernels.end(), ZE_RESULT_ERROR_INVALID_KERNEL_NAME);
    kernel->code = &*code;
    kernel->state.arguments.resize(code->arguments.size());
    assign_group(*code, kernel->state,
                 code->required_group.value_or(Dim3{code->variant.simd, 1, 1}));
    return hand_out(kernel, handle);
}

ze_result_t kernel_destroy(ze_kernel_handle_t kernel) { return destroy<Kernel>(kernel); }

ze_result_t set_group_size(ze_kernel_handle_t handle, std::uint32_t x, std::uint32_t y,
                           std::uint32_t z) {
    const auto kernel = get<Kernel>(handle);
    assign_group(*kernel->code, kernel->state, {x, y, z});
    return ZE_RESULT_SUCCESS;
}

ze_result_t set_argument(ze_kernel_handle_t handle, std::uint32_t index, std::size_t size,
                         const void* value) {
    const auto kernel = get<Kernel>(handle);
    assign_argument(*kernel->code, kernel->state, index, size, value);
    return ZE_RESULT_SUCCESS;
}

ze_result_t set_argument_variable(ze_kernel_handle_t kernel, std::uint32_t index,
                                  const void* variable) {
    return set_argument(kernel, index, get<Kernel>(kernel)->code->arguments.at(index).size(),
                        variable);
}

ze_result_t set_group_size_variable(ze_kernel_handle_t kernel, const Dim3* variable) {
    return set_group_size(kernel, (*variable)[0], (*variable)[1], (*variable)[2]);
}

ze_result_t set_cache_config(ze_kernel_handle_t kernel, ze_cache_config_flags_t flags) {
    get<Kernel>(kernel)->state.cache_config = flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t set_indirect_access(ze_kernel_handle_t kernel,
                                ze_kernel_indirect_access_flags_t flags) {
    get<Kernel>(kernel)->state.indirect_access |= flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t get_indirect_access(ze_kernel_handle_t kernel,
                                ze_kernel_indirect_access_flags_t* flags) {
    *flags = get<Kernel>(kernel)->state.indirect_access;
    return ZE_RESULT_SUCCESS;
}

ze_result_t set_global_offset(ze_kernel_handle_t kernel, std::uint32_t x, std::uint32_t y,
                              std::uint32_t z) {
    get<Kernel>(kernel)->state.offset = {x, y, z};
    return ZE_RESULT_SUCCESS;
}

ze_result_t set_scheduling_hint(ze_kernel_handle_t kernel, ze_scheduling_hint_exp_desc_t* hint) {
    get<Kernel>(kernel)->state.scheduling_hint = hint->flags;
    return ZE_RESULT_SUCCESS;
}

ze_result_t suggest_group_size(ze_kernel_handle_t kernel, std::uint32_t global_x, std::uint32_t,
                               std::uint32_t, std::uint32_t* x, std::uint32_t* y,
                               std::uint32_t* z) {
    *x = std::min(global_x, reported_group_limit(*get<Kernel>(kernel)->code));
    *y = *z = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t suggest_cooperative(ze_kernel_handle_t handle, std::uint32_t* count) {
    const auto kernel = get<Kernel>(handle);
    *count = cooperative_limit(*kernel->code, kernel->state);
    return ZE_RESULT_SUCCESS;
}

ze_result_t kernel_properties(ze_kernel_handle_t handle, ze_kernel_properties_t* properties) {
    const auto kernel = get<Kernel>(handle);
    require(properties != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    const Code& code = *kernel->code;
    const Dim3 required = code.required_group.value_or(Dim3{});
    *properties = {.stype = properties->stype,
                   .pNext = properties->pNext,
                   .numKernelArgs = static_cast<std::uint32_t>(code.arguments.size()),
                   .requiredGroupSizeX = required[0],
                   .requiredGroupSizeY = required[1],
                   .requiredGroupSizeZ = required[2],
                   .requiredSubgroupSize = code.required_simd,
                   .maxSubgroupSize = code.variant.simd,
                   .maxNumSubgroups = reported_group_limit(code) / code.variant.simd,
                   .localMemSize = static_cast<std::uint32_t>(local_bytes(code, kernel->state)),
                   .privateMemSize = code.variant.private_bytes,
                   .spillMemSize = reported_spill(code)};
    const auto* query = static_cast<const ze_base_properties_t*>(properties->pNext);
    if (is_old() && query != nullptr && query->pNext != nullptr) {
        report_misuse("the old driver loops for ever on a chain of two");
    }
    answer_query(properties->pNext, structure::kernel_registers, code.registers);
    answer_query(properties->pNext, structure::kernel_max_group, code.max_group_items());
    return ZE_RESULT_SUCCESS;
}

ze_result_t kernel_name(ze_kernel_handle_t kernel, std::size_t* size, char* name) {
    return enumerate(get<Kernel>(kernel)->code->name + '\0', size, name);
}

ze_result_t kernel_allocations(ze_kernel_handle_t handle, std::uint32_t* count, Allocation* out) {
    const auto kernel = get<Kernel>(handle);
    std::vector<Allocation> buffers;
    for (std::uint32_t i = 0; i < kernel->code->arguments.size(); ++i) {
        const Bytes& value = kernel->state.arguments[i];
        if (kernel->code->arguments[i].kind != Type::buffer || value.empty()) continue;
        std::memcpy(&buffers.emplace_back(Allocation{.argument = i}).base, value.data(),
                    value.size());
    }
    return enumerate(buffers, count, out);
}

ze_result_t argument_size(ze_kernel_handle_t kernel, std::uint32_t index, std::uint32_t* size) {
    const std::vector<Type>& arguments = get<Kernel>(kernel)->code->arguments;
    require(index < arguments.size(), ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX);
    *size = arguments[index].kind == Type::local ? 0 : arguments[index].size();
    return ZE_RESULT_SUCCESS;
}

}  // namespace impl
}  // namespace zeshim::fake
