#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/fields.hpp"

namespace zeshim {

struct SpecConstant {
    std::uint32_t id = 0;
    std::uint64_t value = 0;  // zero-extended

    bool operator==(const SpecConstant&) const = default;

    ZESHIM_FIELDS(id, value)
};

struct ModuleInput {
    Bytes code;
    std::string flags;  // the program descriptor's flags for this input
    std::vector<SpecConstant> constants;

    ZESHIM_FIELDS(code, flags, constants)
};

// All that a zeModuleCreate call says about a module.
struct ModuleSource {
    bool native = false;   // one native binary, otherwise SPIR-V
    bool program = false;  // given by a program descriptor
    std::string flags;     // the module descriptor's flags
    std::vector<ModuleInput> inputs;
    bool opencl_c = false;  // one input, of source text

    std::string all_flags() const {
        std::string all = flags;
        for (const ModuleInput& input : inputs) all += input.flags;
        return all;
    }

    ZESHIM_FIELDS(native, program, flags, inputs, opencl_c)
};

}  // namespace zeshim
