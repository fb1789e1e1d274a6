#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "formats/spirv/module.hpp"

// Program-scope variables: which code reaches them, and how another module can stand in for them.
namespace zeshim::spirv {

struct Variable {
    std::string symbol;           // its name in a native binary, if the compiler keeps it; or "%id"
    std::string host_name;        // the host's other name for it, if any
    bool holds_state = false;     // kernels or the host can write to the variable
    bool has_own_symbol = false;  // no other variable can have taken its symbol
    bool is_held_by_constant = false;  // its address is part of a constant's value
    std::optional<std::uint32_t> bytes;

    ZESHIM_FIELDS(symbol, host_name, holds_state, has_own_symbol, is_held_by_constant, bytes)
};

// Returns the variables that a kernel's call graph reaches, through all of the linked `modules`.
std::vector<Variable> variables_reached(std::span<const Module* const> modules,
                                        std::string_view kernel);
// Returns the variables that hold state and that any kernel reaches.
std::vector<Variable> state_in_use(std::span<const Module* const> modules);

// Returns the module with these variables only declared, for the linker to supply. A variable that
// holds no state keeps its definition.
Bytes import_variables(const Module& module, const std::set<std::string>& symbols);

}  // namespace zeshim::spirv
