#include "policies/provenance.hpp"

#include <fmt/format.h>

#include "formats/native/fingerprint.hpp"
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

Recipe control_recipe(const Program& program, const KernelCase& kernel) {
    const std::string flags = program.all_flags();
    // With further sizes, the compiler picks one without being asked.
    const bool was_asked_for = program.from_native && kernel.registers() == large_registers &&
                               kernel.device->register_sizes.size() <= 2;
    const bool is_recorded =
        kernel.study.register_pin || build_options::without_auto_size(flags) != flags;
    return was_asked_for && !is_recorded ? register_recipe(large_registers) : Recipe{};
}

void restore_addressing(const Program& program, const native::Kernel& original,
                        ModuleSource& source) {
    if (program.from_native && original.addressing.has_4gb_buffers)
        build_options::add(source, "-ze-opt-greater-than-4GB-buffer-required");
}

std::optional<Reason> why_not_reproduced(const Program& program, const BuiltKernel& original,
                                         const BuiltKernel& control) {
    const auto differs_in = [&](const char* part) {
        return Reason{
            ReasonCode::not_reproduced,
            fmt::format("its source, built with no cure, gives other {} than the "
                        "application has{}",
                        part, program.from_native ? "; the binary may have been edited" : "")};
    };
    if (original.code != control.code) return differs_in("machine code or constants");
    // The rest follows from the source, unless the application has had the binary in its hands.
    if (!program.from_native) return std::nullopt;
    if (original.record.description != control.record.description)
        return differs_in("arguments or attributes");
    if (original.record.addressing.has_constant_base &&
        native::constants_fingerprint(original.binary) !=
            native::constants_fingerprint(control.binary)) {
        return differs_in("constants");
    }
    return std::nullopt;
}

std::optional<Reason> why_signs_forbid(const Program& program, const BuiltKernel& original,
                                       const BuiltKernel& control, std::string_view control_flags) {
    const native::Kernel& recorded = original.record;
    const Program::Entry entry = program.find_kernel(recorded.name).value();
    const spirv::Module& module = entry.part->module;
    if (module.reaches_splice_mark(*entry.kernel)) {
        return Reason{ReasonCode::inline_assembly,
                      "its inline assembly holds the place of other machine code"};
    }
    if (program.code_resized) {
        return Reason{ReasonCode::edited_binary,
                      "the machine code changed in size after it was compiled"};
    }
    // The vector back end passes arguments in ways of its own.
    if (recorded.signature && recorded.figures.simd != 1U &&
        !same_arguments(module.signature(*entry.kernel), *recorded.signature)) {
        return Reason{ReasonCode::edited_binary,
                      "the binary and its SPIR-V differ in a kernel's arguments"};
    }
    const std::optional<native::Origin> origin = native::read_origin(control.binary);
    const std::optional<std::string> injected =
        origin ? build_options::first_not_in(origin->options, control_flags) : std::nullopt;
    if (!injected) return std::nullopt;
    return Reason{
        ReasonCode::not_possible,
        fmt::format("the driver adds {}, which the original was built without", *injected)};
}

}  // namespace zeshim
