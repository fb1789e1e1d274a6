#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/spirv/edit.hpp"
#include "formats/spirv/private_to_slm.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {

// The parts of a module, in spirv-as's syntax. The capabilities, %opencl and the common types
// (%void, %uint, %ulong, %float, %private_uint...) and constants (%u0, %l1...) are supplied.
struct Assembly {
    std::string entry_points = R"(OpEntryPoint Kernel %k "k")";  // with their execution modes
    std::string annotations;
    std::string globals;
    std::string functions;
    std::string imports;
    std::string addressing = "Physical64";
};

Bytes assemble(const Assembly& assembly);
// Returns a function with no parameters, whose first block holds `body` and returns.
std::string function(const std::string& name, const std::string& body = "");
// Returns a kernel %k (%out, %in, %n), in the form that spirv_execute runs.
std::string buffer_kernel(const std::string& body);

// Returns spirv-val's objections, which are empty for a valid module.
std::string validation_errors(ByteView code);
std::size_t count_opcode(ByteView code, std::uint32_t opcode);
Bytes load(const std::string& path);
std::string save(const TempDir& dir, const std::string& name, ByteView code);

Bytes cut(ByteView code, const std::string& kernel);
spirv::SlmRewrite move_arrays(ByteView code, const std::string& kernel, spirv::SlmLimits limits);

// The module that DPC++ made for the kernel of sycl_modules.cpp with that class name.
struct SyclKernel {
    Bytes code;
    std::string name;
};
SyclKernel sycl_kernel(const std::string& class_name);

// Compiles OpenCL C 2.0 with the stack's ocloc.
Bytes compile_with(StackKind stack, std::string_view source, const std::string& options = "");

// A seed gives the same numbers on every machine.
class Random {
public:
    explicit Random(std::uint64_t seed) : state_(seed) {}

    std::uint32_t below(std::size_t limit) {
        state_ = state_ * 6364136223846793005U + 1442695040888963407U;
        return static_cast<std::uint32_t>((state_ >> 33) % limit);
    }
    template <typename Range>
    const auto& pick(const Range& range) {
        return range[below(range.size())];
    }

private:
    std::uint64_t state_;
};

}  // namespace zeshim::test
