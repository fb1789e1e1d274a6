#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/program.hpp"
#include "formats/spirv/variables.hpp"
#include "policies/reason.hpp"

namespace zeshim {

// What a kernel's SPIR-V and options say about it.
struct Study {
    std::optional<std::string> register_pin;
    std::optional<std::string> simd_dependence;
    bool requires_simd = false;
    std::optional<std::string> lockstep_sign;
    bool groups_may_wait = false;  // its groups may wait for each other
    bool has_group_operation = false;
    std::vector<spirv::Variable> variables;  // those that its call graph reaches
    // The sizes, for one work-item, of the private arrays that could move to local memory.
    std::uint32_t array_bytes = 0;
    std::uint32_t smallest_array_bytes = 0;

    ZESHIM_FIELDS(register_pin, simd_dependence, requires_simd, lockstep_sign, groups_may_wait,
                  has_group_operation, variables, array_bytes, smallest_array_bytes)
};

struct KernelCase;

// Says why no part of this program may be built a second time.
std::optional<Reason> program_obstacle(const Program& program);

bool uses_vector_backend(const Program& program);

// Throws FormatError if the program has no such kernel.
Study study_kernel(const Program& program, const KernelCase& kernel);

// Adds to the kernel's study what the user has pinned through the compiler's variables.
void add_pins(std::span<const std::string> variables, KernelCase& kernel);

}  // namespace zeshim
