#include "policies/provenance.hpp"

#include "policies/build_options.hpp"

namespace zeshim {
namespace {

// A binary may leave out arguments that the kernel does not read, or record them as empty values.
bool same_arguments(const Signature& declared, const Signature& recorded) {
    if (recorded.size() > declared.size()) return false;
    for (std::size_t i = 0; i < recorded.size(); ++i) {
        const ArgumentKind kind = recorded[i].kind;
        const bool is_known = kind != ArgumentKind::unknown &&
                              declared[i].kind != ArgumentKind::unknown &&
                              recorded[i] != Argument{ArgumentKind::value, 0};
        if (is_known && kind != declared[i].kind) return false;
    }
    return true;
}

}  // namespace

std::optional<Reason> why_not_its_source(const Program& program, std::string_view name,
                                         const native::Kernel* recorded) {
    if (!program.from_native) return std::nullopt;
    const auto entry = program.find_kernel(name);
    if (!entry)
        return Reason{ReasonCode::edited_binary, "the binary has a kernel that its SPIR-V lacks"};
    const spirv::Module& module = entry->part->module;
    if (module.reaches_inline_assembly(*entry->kernel)) {
        return Reason{
            ReasonCode::inline_assembly,
            "inline assembly in a native binary may hold the place of other machine code"};
    }
    if (program.code_resized) {
        return Reason{ReasonCode::edited_binary,
                      "the machine code changed in size after it was compiled"};
    }
    // The vector back end passes arguments in ways of its own.
    if (recorded && recorded->signature && recorded->figures.simd != 1U &&
        !same_arguments(module.signature(*entry->kernel), *recorded->signature)) {
        return Reason{ReasonCode::edited_binary,
                      "the binary and its SPIR-V differ in a kernel's arguments"};
    }
    return std::nullopt;
}

std::optional<std::string> injected_option(const ModuleSource& source, ByteView binary) {
    try {
        const std::optional<native::Origin> origin = native::read_origin(binary);
        return origin ? build_options::first_not_in(origin->options, source.all_flags())
                      : std::nullopt;
    } catch (const FormatError&) {
        return std::nullopt;  // another vendor's format
    }
}

}  // namespace zeshim
