#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "formats/spirv/instruction.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

constexpr spirv::SlmLimits ample{8, 1 << 16};

// A kernel with the arrays `big` (128 bytes) and `small` (64), their first elements %p and %q, and
// the condition %odd.
Assembly with_arrays(const std::string& body, const std::string& functions = "") {
    return {.annotations = "OpName %big \"big\"\nOpName %small \"small\"\n",
            .globals = R"(%l32 = OpConstant %ulong 32
                          %words32 = OpTypeArray %uint %l32
                          %words16 = OpTypeArray %uint %l16
                          %private_32 = OpTypePointer Function %words32
                          %private_16 = OpTypePointer Function %words16
                          %private_ulong = OpTypePointer Function %ulong
                          %private_pointer = OpTypePointer Function %private_uint
                          %takes_pointer = OpTypeFunction %void %private_uint
                          %nowhere = OpUndef %private_uint
                          %null = OpConstantNull %private_uint
                          )",
            .functions = functions + buffer_kernel(R"(
                %big = OpVariable %private_32 Function
                %small = OpVariable %private_16 Function
                %scalar = OpVariable %private_uint Function
                %slot = OpVariable %private_pointer Function
                %p = OpInBoundsPtrAccessChain %private_uint %big %u0 %n
                %q = OpInBoundsPtrAccessChain %private_uint %small %u0 %n
                %odd = OpIEqual %bool %n %u1
                OpStore %p %n Aligned 4
                OpStore %q %n Aligned 4
                )" + body)};
}

std::string taking_pointer(const std::string& body) {
    return R"(%helper = OpFunction %void None %takes_pointer
              %parameter = OpFunctionParameter %private_uint
              )" +
           body + "\nOpFunctionEnd\n";
}

spirv::SlmRewrite rewritten(const Assembly& assembly, spirv::SlmLimits limits = ample) {
    const Bytes code = assemble(assembly);
    spirv::SlmRewrite rewrite = move_arrays(code, "k", limits);
    if (!rewrite.code.empty() && validation_errors(code).empty()) {
        const std::string errors = validation_errors(rewrite.code);
        INFO(errors);
        CHECK(errors.empty());
    }
    return rewrite;
}

}  // namespace

TEST_CASE("arrays move, and scalars are not listed") {
    const auto rewrite = rewritten(with_arrays("OpLifetimeStart %big 0"));
    REQUIRE(rewrite.arrays.size() == 2);
    CHECK(rewrite.arrays[0].name == "big");
    CHECK(rewrite.arrays[0].bytes_per_item == 128);
    CHECK(rewrite.arrays[0].interleaved);
    CHECK(rewrite.arrays[1].moved);
    CHECK(rewrite.local_bytes == 8 * (128 + 64));
    CHECK(count_opcode(rewrite.code, spv::OpLifetimeStart) == 0);
    CHECK(validation_errors(rewrite.code).empty());
}

TEST_CASE("the largest arrays that fit the budget move") {
    const Assembly assembly = with_arrays("");
    const auto moved = [&](std::uint32_t budget) {
        const auto rewrite = rewritten(assembly, {8, budget});
        CHECK(rewrite.local_bytes <= budget);
        CHECK(rewrite.code.empty() == (rewrite.local_bytes == 0));
        return std::pair(rewrite.arrays[0].moved, rewrite.arrays[1].moved);
    };
    CHECK(moved(1536) == std::pair(true, true));
    CHECK(moved(1535) == std::pair(true, false));
    CHECK(moved(1023) == std::pair(false, true));
    CHECK(moved(511) == std::pair(false, false));
    CHECK(rewritten(assembly, {8, 1100}).arrays[1].reason ==
          "it needs 512 bytes of local memory, and 76 are left");
}

TEST_CASE("arrays that share a pointer move together or not at all") {
    const Assembly assembly = with_arrays(
        GENERATE("%either = OpSelect %private_uint %odd %p %q",
                 "%c1 = OpFunctionCall %void %helper %p\n%c2 = OpFunctionCall %void %helper %q",
                 "%i = OpConvertPtrToU %ulong %p\n%j = OpConvertPtrToU %ulong %q\n%same = OpIEqual "
                 "%bool %i %j"),
        taking_pointer("%h = OpLabel\nOpStore %parameter %u1\nOpReturn"));
    CHECK(rewritten(assembly, {8, 1536}).local_bytes == 1536);
    CHECK(rewritten(assembly, {8, 1535}).local_bytes == 0);
}

TEST_CASE("an undefined pointer may mix with moved ones") {
    CHECK(rewritten(with_arrays(R"(OpBranchConditional %odd %then %join
                                   %then = OpLabel
                                   OpBranch %join
                                   %join = OpLabel
                                   %either = OpPhi %private_uint %p %then %nowhere %entry
                                   OpStore %either %n)"))
              .arrays[0]
              .moved);
}

TEST_CASE("an access that cannot be taken apart gives each work-item a block") {
    const auto interleaved = [](const std::string& body) {
        const auto rewrite = rewritten(with_arrays(body));
        CHECK(rewrite.arrays[0].moved);
        return rewrite.arrays[0].interleaved;
    };
    CHECK(interleaved("%w = OpBitcast %private_ulong %p\nOpStore %w %l1 Aligned 4"));
    CHECK(interleaved("OpCopyMemorySized %p %in %l16 Aligned 4"));
    CHECK(!interleaved("OpStore %p %n Aligned 1"));
    CHECK(!interleaved("OpCopyMemorySized %p %in %n Aligned 4"));
    CHECK(!interleaved("%all = OpLoad %words32 %big"));
}

TEST_CASE("an array whose address escapes stays, with the reason, and others still move") {
    struct Escape {
        const char* body;
        const char* reason;
    };
    const Escape escape = GENERATE(
        Escape{"OpStore %slot %p", "stored in memory"},
        Escape{"%i = OpConvertPtrToU %ulong %p\n%j = OpIAdd %ulong %i %l1", "used as a number"},
        Escape{"%i = OpBitcast %ulong %p", "no private pointer"},
        Escape{"%g = OpPtrCastToGeneric %generic_uint %p\n%x = OpGenericCastToPtr %global_uint %g",
               "no private pointer"},
        Escape{"%g = OpPtrCastToGeneric %generic_uint %p\n%x = OpGenericCastToPtrExplicit "
               "%private_uint %g Function",
               "which memory"},
        Escape{"%x = OpSelect %private_uint %odd %p %scalar", "may also point elsewhere"},
        Escape{"%x = OpSelect %private_uint %odd %null %p", "may also point elsewhere"},
        Escape{"%c1 = OpFunctionCall %void %helper %p\n%c2 = OpFunctionCall %void %helper %scalar",
               "may also point elsewhere"},
        Escape{"%i = OpConvertPtrToU %ulong %p\n%x = OpIEqual %bool %i %l1",
               "compared with another"},
        Escape{"%x = OpAtomicIIncrement %uint %p %u2 %u0", "instruction 232"},
        Escape{"%x = OpExtInst %uint %opencl printf %in %p", "extended instruction 184"},
        Escape{"!0x00021f40 %p", "instruction 8000"});
    INFO(escape.body);
    const auto rewrite =
        rewritten(with_arrays(escape.body, taking_pointer("%h = OpLabel\nOpReturn")));
    INFO(rewrite.arrays[0].reason);
    CHECK(!rewrite.arrays[0].moved);
    CHECK(contains(rewrite.arrays[0].reason, escape.reason));
    CHECK(rewrite.arrays[1].moved);
}

TEST_CASE("an array stays if it goes to an import, by value, or into recursion") {
    const auto reason = [](const std::string& helper, const std::string& annotations) {
        Assembly assembly =
            with_arrays("%c = OpFunctionCall %void %helper %p", taking_pointer(helper));
        assembly.annotations += annotations;
        return rewritten(assembly).arrays[0].reason;
    };
    CHECK(reason("", "OpDecorate %helper LinkageAttributes \"f\" Import") ==
          "its address goes to the imported function f");
    CHECK(reason("%h = OpLabel\nOpReturn", "OpDecorate %parameter FuncParamAttr ByVal") ==
          "it is passed by value");
    CHECK(reason("%h = OpLabel\n%r = OpFunctionCall %void %helper %parameter\nOpReturn", "") ==
          "the kernel is recursive");
}

TEST_CASE("an array whose length is a specialisation constant stays") {
    const auto rewrite =
        rewritten({.globals = R"(%length = OpSpecConstant %uint 64
                                                  %words = OpTypeArray %uint %length
                                                  %pointer = OpTypePointer Function %words)",
                   .functions = function("k", "%a = OpVariable %pointer Function")});
    CHECK(contains(rewrite.arrays.at(0).reason, "specialisation"));
}

TEST_CASE("the move works with 32-bit addresses") {
    Assembly assembly =
        with_arrays("%far = OpPtrAccessChain %private_uint %p %l1\nOpStore %far %n");
    assembly.addressing = "Physical32";
    CHECK(validation_errors(rewritten(assembly).code).empty());
}

TEST_CASE("limits that cannot hold are refused") {
    Assembly assembly = with_arrays("");
    assembly.entry_points += "\nOpExecutionMode %k LocalSize 4 2 2";
    const Bytes code = assemble(assembly);
    CHECK_THROWS_AS(move_arrays(code, "k", {0, 4096}), FormatError);
    CHECK_THROWS_AS(move_arrays(code, "k", {15, 4096}), FormatError);
    CHECK(move_arrays(code, "k", {16, 4096}).local_bytes == 3072);
}

}  // namespace zeshim::test
