#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "tests/fake_driver/argument_type.hpp"
#include "tests/fake_driver/calls.hpp"

// Builds small, valid SPIR-V modules with the features that the shim's decisions depend on.
namespace zeshim::fake {

enum class Barrier : std::uint8_t { none, group, device };

struct KernelSpec {
    std::string name;
    std::vector<Type> arguments;
    std::optional<Dim3> required_group;
    std::uint32_t required_simd = 0;
    std::uint32_t threads_per_eu = 0;     // a pin by decoration, as SYCL's grf_size makes it
    std::uint32_t maximum_registers = 0;  // a pin by execution mode
    bool reads_simd_width = false;        // in a function that it calls
    std::uint32_t private_words = 0;      // the length of a private array
    bool avoids_variable = false;
    Barrier barrier = Barrier::none;
};

struct ConstantSpec {
    std::uint32_t id = 0;
    std::uint32_t bytes = 4;
};

// Every kernel uses the import and the function pointer. It also uses the variables, unless it sets
// `avoids_variable`.
struct ModuleSpec {
    std::vector<KernelSpec> kernels;
    std::vector<ConstantSpec> constants;
    std::string variable;  // the name of a program-scope variable
    bool variable_is_constant = false;
    std::uint32_t more_variables = 0;  // further variables like `variable`, and named after it
    std::string imported_function;
    std::string exported_function;
    bool function_pointer = false;
    bool vector_backend = false;
    std::size_t filler_bytes = 0;  // debug strings, for a module of a given size
};

Bytes build_spirv(const ModuleSpec& spec);

// Returns a module whose kernels have these names and no arguments.
Bytes spirv_with(const std::vector<std::string>& names);

}  // namespace zeshim::fake
