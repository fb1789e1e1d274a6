#include "formats/program.hpp"

#include "formats/native/binary.hpp"

namespace zeshim {
namespace {

std::optional<Program> read_native(ByteView binary) {
    std::optional<native::Origin> origin = native::read_origin(binary);
    if (!origin) return std::nullopt;

    Program program{.flags = std::move(origin->options),
                    .from_native = true,
                    .code_resized = origin->code_resized};
    spirv::Module module(origin->spirv);
    program.constants_known = origin->constants || !module.has_spec_constants();
    program.parts.push_back({.code = origin->spirv,
                             .constants = origin->constants.value_or(std::vector<SpecConstant>{}),
                             .module = std::move(module)});
    return program;
}

}  // namespace

std::optional<Program> Program::read(const ModuleSource& source) {
    if (source.opencl_c) return std::nullopt;
    if (source.native) return read_native(source.inputs.at(0).code);

    Program program{.flags = source.flags, .descriptor = source.program};
    for (const ModuleInput& input : source.inputs) {
        program.parts.push_back(
            {input.code, input.flags, input.constants, spirv::Module(input.code)});
    }
    return program;
}

std::optional<Program::Entry> Program::find_kernel(std::string_view name) const {
    for (const Part& part : parts) {
        if (const spirv::Kernel* kernel = part.module.find_kernel(name)) {
            return Entry{&part, kernel};
        }
    }
    return std::nullopt;
}

std::vector<std::string> Program::kernel_names() const {
    std::vector<std::string> names;
    for (const Part& part : parts) {
        for (const spirv::Kernel& kernel : part.module.kernels()) names.push_back(kernel.name);
    }
    return names;
}

spirv::Traits Program::traits() const {
    spirv::Traits all;
    for (const Part& part : parts) {
        const spirv::Traits& own = part.module.traits();
        all.uses_function_pointers |= own.uses_function_pointers;
        all.vector_backend |= own.vector_backend;
        all.invokes_simd |= own.invokes_simd;
        // Further inputs are libraries.
        if (&part == parts.data()) all.language = own.language;
    }
    return all;
}

std::vector<const spirv::Module*> Program::modules() const {
    std::vector<const spirv::Module*> all;
    for (const Part& part : parts) all.push_back(&part.module);
    return all;
}

std::string Program::all_flags() const {
    std::string all = flags;
    for (const Part& part : parts) all.append(" ").append(part.flags);
    return all;
}

Hash code_hash(const ModuleSource& source) {
    Hash code;
    for (const ModuleInput& input : source.inputs) code.add(input.code);
    return code;
}

Hash source_hash(const ModuleSource& source) { return source_hash(source, code_hash(source)); }

Hash source_hash(const ModuleSource& source, Hash code) {
    code.add(source.flags).add(std::uint64_t{source.program});
    for (const ModuleInput& input : source.inputs) {
        code.add(input.flags).add(input.constants.size());
        for (const SpecConstant& constant : input.constants) {
            code.add(constant.id).add(constant.value);
        }
    }
    return code;
}

}  // namespace zeshim
