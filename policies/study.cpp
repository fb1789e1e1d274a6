#include "policies/study.hpp"

#include "formats/spirv/edit.hpp"
#include "formats/spirv/private_to_slm.hpp"
#include "formats/spirv/waiting.hpp"
#include "policies/build_options.hpp"
#include "policies/choice/case.hpp"
#include "policies/variable_pins.hpp"

namespace zeshim {
namespace {

void measure_arrays(const Program& program, const KernelCase& kernel, Study& study) {
    if (program.parts.size() != 1) return;
    try {
        const Bytes code = spirv::extract_kernel(program.parts.front().module, kernel.name);
        const spirv::Module alone(code);
        const spirv::SlmLimits limits{kernel.required_group_items.value_or(1),
                                      kernel.device->max_local_bytes};
        for (const auto& array :
             spirv::move_private_arrays(alone, alone.kernels().front(), limits).arrays) {
            if (!array.moved) continue;
            if (study.array_bytes == 0 || array.bytes_per_item < study.smallest_array_bytes)
                study.smallest_array_bytes = array.bytes_per_item;
            study.array_bytes += array.bytes_per_item;
        }
    } catch (const FormatError&) {
        return;  // then none can move
    }
}

}  // namespace

std::optional<Reason> program_obstacle(const Program& program) {
    if (!program.constants_known) {
        return Reason{ReasonCode::unknown_constants,
                      "the native binary does not record its specialisation constants"};
    }
    if (build_options::builds_library(program.all_flags())) {
        return Reason{ReasonCode::library, "the module is built as a library"};
    }
    if (program.traits().uses_function_pointers) {
        return Reason{ReasonCode::function_pointers, "the module uses function pointers"};
    }
    return std::nullopt;
}

bool uses_vector_backend(const Program& program) {
    return program.traits().vector_backend ||
           build_options::selects_vector_backend(program.all_flags());
}

Study study_kernel(const Program& program, const KernelCase& kernel) {
    const auto found = program.find_kernel(kernel.name);
    if (!found) throw FormatError("the SPIR-V has no entry point of this name");
    const spirv::Module& module = found->part->module;
    const spirv::Kernel& entry = *found->kernel;
    Study study{.register_pin = build_options::find_register_pin(program.all_flags(), kernel.name),
                .simd_dependence = uses_vector_backend(program) ? "is built by the vector back end"
                                                                : module.simd_dependence(entry),
                .requires_simd = entry.required_simd.has_value(),
                .groups_may_wait = spirv::groups_may_wait(module, entry, program.modules()),
                .has_group_operation = module.reaches_group_operation(entry),
                .variables = spirv::variables_reached(program.modules(), kernel.name)};
    if (!study.register_pin) study.register_pin = entry.register_pin;
    if (!study.simd_dependence) study.lockstep_sign = module.lockstep_sign(entry);
    measure_arrays(program, kernel, study);
    return study;
}

void add_pins(std::span<const std::string> variables, KernelCase& kernel) {
    Study& study = kernel.study;
    if (!study.register_pin)
        study.register_pin = variable_pins::find_register_pin(variables, kernel.name);
    if (const auto pin = variable_pins::find_width_pin(variables))
        study.simd_dependence = "is held to it by " + *pin;
}

}  // namespace zeshim
