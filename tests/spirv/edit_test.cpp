#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>

#include "formats/spirv/instruction.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using spirv::Module;

Assembly two_kernels(const std::string& first = "", const std::string& second = "") {
    return {.entry_points = R"(OpEntryPoint Kernel %k "k"
                               OpEntryPoint Kernel %other "other"
                               OpExecutionMode %k LocalSize 4 1 1
                               OpExecutionMode %other LocalSize 8 1 1)",
            .functions = function("k", first) + function("other", second)};
}

}  // namespace

TEST_CASE("on request a cut keeps the exported variables, and what they point to") {
    Assembly assembly = two_kernels();
    assembly.annotations = R"(OpDecorate %table LinkageAttributes "table" Export)";
    assembly.globals = R"(%to_uint = OpTypePointer CrossWorkgroup %uint
                          %to_pointer = OpTypePointer CrossWorkgroup %to_uint
                          %listed = OpVariable %to_uint CrossWorkgroup %u1
                          %unlisted = OpVariable %to_uint CrossWorkgroup %u1
                          %table = OpVariable %to_pointer CrossWorkgroup %listed)";
    const Bytes code = assemble(assembly);
    CHECK(count_opcode(cut(code, "k"), spv::OpVariable) == 0);
    const Bytes part = spirv::extract_kernel(Module(code), "k", spirv::OtherVariables::exported);
    CHECK(validation_errors(part).empty());
    CHECK(count_opcode(part, spv::OpVariable) == 2);
}

TEST_CASE("a cut keeps the kernel with what it calls and names") {
    Assembly assembly =
        two_kernels("%c1 = OpFunctionCall %void %used",
                    "%c2 = OpFunctionCall %void %unused\n%y = OpLoad %uint %theirs");
    assembly.annotations = R"(OpName %y "y"
                              OpDecorate %unused LinkageAttributes "unused" Export
                              OpDecorate %ours Constant
                              OpDecorate %theirs Constant)";
    assembly.globals = R"(%constant_uint = OpTypePointer UniformConstant %uint
                          %ours = OpVariable %constant_uint UniformConstant %u1
                          %theirs = OpVariable %constant_uint UniformConstant %u2)";
    assembly.functions += function("used", "%x = OpLoad %uint %ours") + function("unused");
    const Bytes code = assemble(assembly);
    REQUIRE(validation_errors(code).empty());

    const Bytes part = cut(code, "k");
    CHECK(validation_errors(part).empty());
    CHECK(count_opcode(part, spv::OpFunction) == 2);
    CHECK(count_opcode(part, spv::OpVariable) == 1);
    CHECK(count_opcode(part, spv::OpDecorate) == 1);
    const Module module(part);
    REQUIRE(module.kernels().size() == 1);
    CHECK(module.kernels()[0].required_group == std::array<std::uint32_t, 3>{4, 1, 1});
    CHECK(cut(part, "k") == part);

    CHECK_THROWS_AS(cut(code, "absent"), FormatError);
}

TEST_CASE("a literal that equals a function's id does not keep it") {
    const Bytes plain = assemble(two_kernels());
    const std::uint32_t other = Module(plain).find_kernel("other")->function_id;
    Assembly assembly = two_kernels("%x = OpIAdd %uint %same %same");
    assembly.globals = fmt::format("%same = OpConstant %uint {}", other);
    const Bytes code = assemble(assembly);
    REQUIRE(Module(code).find_kernel("other")->function_id == other);
    CHECK(count_opcode(cut(code, "k"), spv::OpFunction) == 1);
}

TEST_CASE("a cut keeps a ban on fused multiply-adds that any entry point has") {
    const auto modes_after_cut = [](const std::string& mode) {
        Assembly assembly = two_kernels();
        assembly.entry_points += mode;
        const Bytes part = cut(assemble(assembly), "k");
        CHECK(validation_errors(part).empty());
        return count_opcode(part, spv::OpExecutionMode);
    };
    CHECK(modes_after_cut("") == 1);
    CHECK(modes_after_cut("\nOpExecutionMode %other ContractionOff") == 2);
    CHECK(modes_after_cut("\nOpExecutionMode %k ContractionOff") == 2);
}

TEST_CASE("a cut keeps every specialisation constant") {
    Assembly assembly = two_kernels("", "%x = OpIAdd %ulong %theirs %theirs");
    assembly.annotations = "OpDecorate %theirs SpecId 7";
    assembly.globals = "%theirs = OpSpecConstant %ulong 1";
    const Bytes part = cut(assemble(assembly), "k");
    CHECK(Module(part).spec_constant_size(7) == 8U);
}

TEST_CASE("a cut takes dropped targets out of decoration groups") {
    Assembly assembly = two_kernels("%x = OpVariable %private_uint Function",
                                    "%y = OpVariable %private_uint Function");
    assembly.annotations = R"(OpDecorate %group Alignment 16
                              %group = OpDecorationGroup
                              OpGroupDecorate %group %x %y
                              OpGroupDecorate %group %y)";
    const Bytes part = cut(assemble(assembly), "k");
    CHECK(validation_errors(part).empty());
    CHECK(count_opcode(part, spv::OpGroupDecorate) == 1);
}

TEST_CASE("a cut keeps whatever an unknown instruction might name") {
    Assembly assembly =
        two_kernels("!0x00051f40 %vendor_type %x %hidden %half_one", "!0x00031f40 %uint %y");
    assembly.annotations = "OpDecorate %x NoSignedWrap\nOpDecorate %y NoSignedWrap";
    assembly.globals = R"(%half = OpTypeFloat 16
                          %half_one = OpConstant %half 1
                          %double = OpTypeFloat 64
                          !0x00031f41 %vendor_type %double)";
    assembly.functions += function("hidden");
    const Bytes part = cut(assemble(assembly), "k");
    CHECK(count_opcode(part, spv::OpFunction) == 2);
    CHECK(count_opcode(part, spv::OpTypeFloat) == 2);
    CHECK(count_opcode(part, 0x1f41) == 1);
    CHECK(count_opcode(part, 0x1f40) == 1);
    CHECK(count_opcode(part, spv::OpDecorate) == 1);
}

TEST_CASE("a module that cannot be cut safely is refused") {
    Assembly untraceable = two_kernels("!0x00041f40 %u1 %u1 %x");
    untraceable.annotations = "OpDecorate %x NoSignedWrap";
    CHECK_THROWS_AS(cut(assemble(untraceable), "k"), FormatError);
    Assembly indirect = two_kernels();
    indirect.annotations = "OpDecorate %other ReferencedIndirectlyINTEL";
    CHECK_THROWS_AS(cut(assemble(indirect), "k"), FormatError);
}

TEST_CASE("a required SIMD width is added to the named kernel, or replaced") {
    const Bytes code = assemble(two_kernels());
    const Bytes wide = spirv::require_simd(Module(code), "k", 32);
    const Bytes narrow = spirv::require_simd(Module(wide), "k", 16);
    CHECK(validation_errors(narrow).empty());
    CHECK(narrow.size() == wide.size());
    const Module module(narrow);
    CHECK(module.find_kernel("k")->required_simd == 16U);
    CHECK(!module.find_kernel("other")->required_simd);
}

}  // namespace zeshim::test
