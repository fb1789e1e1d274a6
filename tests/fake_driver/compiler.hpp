#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tests/fake_driver/argument_type.hpp"
#include "tests/fake_driver/script.hpp"

// The fake driver's compiler. It shares no code with the shim's readers, which it is there to
// judge.
namespace zeshim::fake {

// Thrown inside the driver; the entry point returns the code.
struct Refusal {
    ze_result_t code;
    std::string log;
};

inline void require(bool condition, ze_result_t code) {
    if (!condition) throw Refusal{code};
}

struct Source {
    std::vector<Bytes> inputs;
    std::string flags;
    Constants constants;
    // For a native binary, the addresses of its imported variables. A variable with no address here
    // awaits a link.
    std::map<std::string, std::uint64_t> addresses;
};

struct Code {
    std::string name;
    std::vector<Type> arguments;
    std::optional<Dim3> required_group;
    std::uint32_t required_simd = 0;
    std::uint32_t pinned_registers = 0;
    std::uint32_t local_bytes = 0;

    // Set by `compile`.
    std::uint32_t registers = 0;
    Variant variant;

    std::uint32_t threads_per_eu() const { return std::min(8U, 1024 / registers); }
    std::uint32_t max_group_items() const {
        return std::min(device_group_limit, threads_per_eu() * 8 * variant.simd);
    }
};

struct Variable {
    std::uint32_t id = 0;
    std::string name;
    std::string host_name;
    std::uint32_t bytes = 0;
    bool is_constant = false;
    bool is_imported = false;
};

struct Program {
    std::vector<Code> kernels;
    std::map<std::uint32_t, std::uint32_t> constant_sizes;
    std::set<std::string> imports;
    std::set<std::string> exports;
    std::vector<Variable> variables;
};

// Adds what the module declares to the program.
void read_spirv(ByteView code, Program& program);

// Picks each kernel's register count from the flags, and its variant from the script.
void compile(Program& program, const std::string& flags, const Script& script);

Bytes write_binary(const Source& source, const Program& program, const Script& script);
Source read_binary(ByteView binary);

}  // namespace zeshim::fake
