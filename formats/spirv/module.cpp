#include "formats/spirv/module.hpp"

#include <fmt/core.h>

#include "formats/spirv/index.hpp"

namespace zeshim::spirv {
namespace {

constexpr std::uint32_t handle_bytes = 8;  // the host's, whatever the module's addressing

std::optional<std::array<std::uint32_t, 3>> group_size(const Index& index,
                                                       const Instruction& mode) {
    std::array<std::uint32_t, 3> size{mode[3], mode[4], mode[5]};
    if (mode[2] == spv::ExecutionModeLocalSize) return size;
    for (std::uint32_t& extent : size) {
        const auto value = index.integer(extent);
        if (!value) return std::nullopt;
        extent = static_cast<std::uint32_t>(*value);
    }
    return size;
}

std::string describe_pin(const Index& index, const Instruction& pin) {
    if (!is_execution_mode(pin)) return shorten(pin.string(3));
    if (pin[2] == newer::mode_maximum_registers)
        return fmt::format("MaximumRegistersINTEL {}", pin[3]);
    if (pin[2] == newer::mode_named_maximum_registers) {
        return fmt::format("NamedMaximumRegistersINTEL {}", pin[3]);
    }
    const auto value = index.integer(pin[3]);
    return value ? fmt::format("MaximumRegistersIdINTEL {}", *value) : "MaximumRegistersIdINTEL";
}

Kernel read_kernel(const Index& index, const Instruction& entry_point) {
    Kernel kernel{.name = std::string(entry_point.string(3)), .function_id = entry_point[2]};
    // Translators put these on the wrapper or on the function that it wraps.
    for (const Id id : {index.implementation(kernel).id, kernel.function_id}) {
        const Attributes& said = index.attributes(id);
        if (said.group_size_mode != 0) {
            kernel.required_group = group_size(index, index.at(said.group_size_mode));
        }
        if (said.simd_mode != 0) kernel.required_simd = index.at(said.simd_mode)[3];
        if (said.register_pin != 0) {
            kernel.register_pin = describe_pin(index, index.at(said.register_pin));
        }
    }
    return kernel;
}

Argument value_of(const Index& index, Id type) {
    const auto layout = index.layout(type);
    return layout ? Argument{ArgumentKind::value, layout->size} : Argument{};
}

Argument pointer_argument(const Index& index, const Instruction& type, bool by_value) {
    if (by_value)
        return type.opcode() == spv::OpTypePointer ? value_of(index, type[3]) : Argument{};
    switch (type[2]) {
        case spv::StorageClassWorkgroup:
            return {ArgumentKind::local, 0};
        case spv::StorageClassCrossWorkgroup:
        case spv::StorageClassDeviceOnlyINTEL:
        case spv::StorageClassGeneric:
        case spv::StorageClassHostOnlyINTEL:
        case spv::StorageClassUniformConstant:
            return {ArgumentKind::buffer, handle_bytes};
        default:
            return {};
    }
}

Argument argument(const Index& index, const Instruction& type, bool by_value) {
    if (is_pointer_type(type)) return pointer_argument(index, type, by_value);
    switch (type.opcode()) {
        case spv::OpTypeImage:
        case spv::OpTypeSampledImage:
            return {ArgumentKind::image, handle_bytes};
        case spv::OpTypeSampler:
            return {ArgumentKind::sampler, handle_bytes};
        default:
            return value_of(index, type.result());
    }
}

// oneDNN finds the place for a microkernel by a constant that starts with these digits. A
// placeholder for a whole kernel declares the registers in which that expects its input.
bool is_splice_mark(const Index& /*index*/, const Instruction& instruction) {
    if (instruction.opcode() != spv::OpAsmINTEL) return false;
    const std::string_view text = instruction.string(5);
    return text.find("0xcafefa") != text.npos || text.find(".implicit_PSEUDO_INPUT") != text.npos;
}

// SYCL's invoke_simd marks the functions that it calls as referenced indirectly, and yet names them
// in the call. No pointer to one exists unless the module has that capability.
Traits traits_of(const Index& index) {
    const bool invokes_simd = index.has_indirect_functions && index.vector_backend &&
                              !index.has_function_pointers && !index.has_vector_kernel();
    Language language = index.states_opencl_c ? Language::opencl_c : Language::unknown;
    if (index.from_triton) language = Language::triton;
    return {.uses_function_pointers =
                index.has_function_pointers || (index.has_indirect_functions && !invokes_simd),
            .vector_backend = index.vector_backend,
            .invokes_simd = invokes_simd,
            .language = language};
}

std::unique_ptr<const Index> read_module(ByteView code) {
    auto index = std::make_unique<Index>(code);
    for (const Word offset : index->entry_points) {
        const Instruction entry_point = index->at(offset);
        if (entry_point[1] != spv::ExecutionModelKernel) continue;
        if (index->kernel_numbers.emplace(entry_point.string(3), index->kernels.size()).second) {
            index->kernels.push_back(read_kernel(*index, entry_point));
        }
        // Without line information this tells Triton. Otherwise only SYCL sets the mode, and
        // mangles.
        index->from_triton |= index->attributes(entry_point[2]).has_group_bound &&
                              entry_point.string(3).find("_Z") == std::string_view::npos &&
                              !entry_point.string(3).starts_with("__");
    }
    index->traits = traits_of(*index);
    return index;
}

}  // namespace

bool is_spirv(ByteView code) {
    return code.size() >= header_words * sizeof(Word) && word_at(code, 0) == spv::MagicNumber;
}

Module::Module(ByteView code) : index_(read_module(code)) {}
Module::Module(Module&&) noexcept = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

std::span<const Kernel> Module::kernels() const { return index_->kernels; }

const Kernel* Module::find_kernel(std::string_view name) const {
    const auto found = index_->kernel_numbers.find(name);
    return found == index_->kernel_numbers.end() ? nullptr : &index_->kernels[found->second];
}

const Traits& Module::traits() const { return index_->traits; }

Signature Module::signature(const Kernel& kernel) const {
    const Function& entry = index_->entry_function(kernel);
    const Function& wrapped = index_->implementation(kernel);
    Signature signature;
    for (std::size_t number = 0; number < entry.parameters.size(); ++number) {
        const bool by_value = index_->attributes(entry.parameters[number]).by_value ||
                              index_->attributes(wrapped.parameters[number]).by_value;
        signature.push_back(argument(*index_, index_->type_of(entry.parameters[number]), by_value));
    }
    return signature;
}

bool Module::reaches_splice_mark(const Kernel& kernel) const {
    return static_cast<bool>(index_->splice_mark.find(*index_, kernel, is_splice_mark));
}

std::optional<std::uint32_t> Module::spec_constant_size(std::uint32_t spec_id) const {
    const auto found = index_->spec_constant_sizes.find(spec_id);
    if (found == index_->spec_constant_sizes.end()) return std::nullopt;
    return found->second;
}

bool Module::has_spec_constants() const { return !index_->spec_constant_sizes.empty(); }

}  // namespace zeshim::spirv
