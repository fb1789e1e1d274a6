#include "tests/spirv/modules.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "formats/spirv/index.hpp"

namespace zeshim::test {
namespace {

constexpr std::string_view capabilities = R"(
    OpCapability Addresses
    OpCapability Linkage
    OpCapability Kernel
    OpCapability Int64
    OpCapability Groups
    OpCapability GenericPointer
    %opencl = OpExtInstImport "OpenCL.std")";

constexpr std::string_view common_globals = R"(
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %ulong = OpTypeInt 64 0
    %float = OpTypeFloat 32
    %private_uint = OpTypePointer Function %uint
    %global_uint = OpTypePointer CrossWorkgroup %uint
    %generic_uint = OpTypePointer Generic %uint
    %plain = OpTypeFunction %void
    %with_buffers = OpTypeFunction %void %global_uint %global_uint %uint
    %u0 = OpConstant %uint 0
    %u1 = OpConstant %uint 1
    %u2 = OpConstant %uint 2
    %u3 = OpConstant %uint 3
    %l1 = OpConstant %ulong 1
    %l16 = OpConstant %ulong 16)";

}  // namespace

Bytes assemble(const Assembly& assembly) {
    const std::string source = fmt::format(
        "{}\n{}\nOpMemoryModel {} OpenCL\n{}\nOpSource OpenCL_C 200000\nOpSourceExtension "
        "\"\"\n{}\n{}\n{}\n{}\n",
        capabilities, assembly.imports, assembly.addressing, assembly.entry_points,
        assembly.annotations, common_globals, assembly.globals, assembly.functions);
    const std::string code =
        run_ok({.argv = {require_tool("spirv-as"), "--target-env", "spv1.2", "-o", "-", "-"},
                .input = source})
            .out;
    return {code.begin(), code.end()};
}

std::string function(const std::string& name, const std::string& body) {
    return fmt::format(
        "\n%{0} = OpFunction %void None %plain\n%{0}_entry = "
        "OpLabel\n{1}\nOpReturn\nOpFunctionEnd\n",
        name, body);
}

std::string buffer_kernel(const std::string& body) {
    return R"(
        %k = OpFunction %void None %with_buffers
        %out = OpFunctionParameter %global_uint
        %in = OpFunctionParameter %global_uint
        %n = OpFunctionParameter %uint
        %entry = OpLabel
        )" +
           body + "\nOpReturn\nOpFunctionEnd\n";
}

std::string validation_errors(ByteView code) {
    const Outcome outcome =
        run({.argv = {require_tool("spirv-val"), "-"}, .input = std::string(as_text(code))});
    return outcome.status == 0 ? "" : fmt::format("status {}: {}", outcome.status, outcome.err);
}

std::size_t count_opcode(ByteView code, std::uint32_t opcode) {
    std::size_t count = 0;
    const spirv::Module module(code);
    for (const spirv::Instruction& instruction : module.index().all()) {
        count += instruction.opcode() == opcode ? 1 : 0;
    }
    return count;
}

Bytes load(const std::string& path) {
    const std::string content = read_file(path);
    return {content.begin(), content.end()};
}

std::string save(const TempDir& dir, const std::string& name, ByteView code) {
    return dir.write(name, as_text(code));
}

Bytes cut(ByteView code, const std::string& kernel) {
    return spirv::extract_kernel(spirv::Module(code), kernel);
}

spirv::SlmRewrite move_arrays(ByteView code, const std::string& kernel, spirv::SlmLimits limits) {
    const Bytes alone = cut(code, kernel);
    const spirv::Module module(alone);
    return spirv::move_private_arrays(module, module.kernels()[0], limits);
}

SyclKernel sycl_kernel(const std::string& class_name) {
    require_stack_file("sycl/bin/icpx");
    const std::string name = fmt::format("_ZTS{}{}", class_name.size(), class_name);
    for (const std::string& file : list_files(build_path("kernels/sycl_modules"))) {
        Bytes code = load(file);
        if (spirv::Module(code).find_kernel(name) != nullptr) return {std::move(code), name};
    }
    throw std::runtime_error("DPC++ made no module for " + name);
}

Bytes compile_with(StackKind stack, std::string_view source, const std::string& options) {
    const TempDir dir;
    run_ok(ocloc_command(stack, {"compile", "-spv_only", "-device", "pvc", "-output_no_suffix",
                                 "-file", dir.write("k.cl", source), "-out_dir", dir.path(),
                                 "-options", "-cl-std=CL2.0 " + options}));
    return load(dir / "k.spv");
}

}  // namespace zeshim::test
