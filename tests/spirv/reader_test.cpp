#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using spirv::Module;

// The argument of a kernel whose one parameter %p has the type %t.
Argument argument_of(const std::string& types, const std::string& annotations = "",
                     const std::string& addressing = "Physical64") {
    const Bytes code = assemble({.annotations = annotations,
                                 .globals = types + "\n%f = OpTypeFunction %void %t",
                                 .functions = R"(%k = OpFunction %void None %f
                                                 %p = OpFunctionParameter %t
                                                 %entry = OpLabel
                                                 OpReturn
                                                 OpFunctionEnd)",
                                 .addressing = addressing});
    const Module module(code);
    return module.signature(module.kernels()[0]).at(0);
}

Argument struct_argument(const std::string& members, const std::string& annotations = "",
                         const std::string& addressing = "Physical64") {
    return argument_of(R"(%uchar = OpTypeInt 8 0
                          %float3 = OpTypeVector %float 3
                          %bytes3 = OpTypeArray %uchar %u3
                          %inner = OpTypeStruct %ulong %uchar
                          %s = OpTypeStruct )" +
                           members + "\n%t = OpTypePointer Function %s",
                       "OpDecorate %p FuncParamAttr ByVal\n" + annotations, addressing);
}

Argument value(std::uint32_t size) { return {ArgumentKind::value, size}; }

// As newer translators write a kernel: an entry point that only calls the real function.
Assembly wrapped_kernel() {
    return {.globals = R"(%s = OpTypeStruct %ulong %uint
                          %t = OpTypePointer Function %s
                          %f = OpTypeFunction %void %t)",
            .functions = R"(%real = OpFunction %void None %f
                            %real_p = OpFunctionParameter %t
                            %real_entry = OpLabel
                            OpReturn
                            OpFunctionEnd
                            %k = OpFunction %void None %f
                            %k_p = OpFunctionParameter %t
                            %k_entry = OpLabel
                            %call = OpFunctionCall %void %real %k_p
                            OpReturn
                            OpFunctionEnd)"};
}

// Of two kernels, %k reaches `body` through two calls and %bystander does not.
std::optional<std::string> dependence_on(const std::string& body, Assembly assembly = {}) {
    assembly.entry_points += "\nOpEntryPoint Kernel %bystander \"bystander\"";
    assembly.functions += function("k", "%c1 = OpFunctionCall %void %middle") +
                          function("middle", "%c2 = OpFunctionCall %void %leaf") +
                          function("leaf", body) + function("bystander");
    const Bytes code = assemble(assembly);
    const Module module(code);
    CHECK(!module.simd_dependence(*module.find_kernel("bystander")));
    return module.simd_dependence(*module.find_kernel("k"));
}

}  // namespace

TEST_CASE("pointers, images and samplers are told apart") {
    const Argument buffer{ArgumentKind::buffer, 8};
    CHECK(argument_of("%t = OpTypePointer CrossWorkgroup %float") == buffer);
    CHECK(argument_of("%t = OpTypePointer UniformConstant %float") == buffer);
    CHECK(argument_of("%t = OpTypePointer CrossWorkgroup %float", "", "Physical32") == buffer);
    CHECK(argument_of("%t = OpTypePointer Workgroup %float") == Argument{ArgumentKind::local, 0});
    CHECK(argument_of("%t = OpTypeSampler") == Argument{ArgumentKind::sampler, 8});
    CHECK(argument_of("%t = OpTypeImage %void 2D 0 0 0 0 Unknown ReadOnly") ==
          Argument{ArgumentKind::image, 8});
    CHECK(argument_of("%t = OpTypeEvent") == Argument{});
    CHECK(argument_of("%t = OpTypePointer Function %float") == Argument{});
}

TEST_CASE("untyped pointers are told apart by storage class") {
    CHECK(argument_of("!0x00031141 %t !5") == Argument{ArgumentKind::buffer, 8});
    CHECK(argument_of("!0x00031141 %t !4") == Argument{ArgumentKind::local, 0});
    CHECK(argument_of("!0x00031141 %t !7", "OpDecorate %p FuncParamAttr ByVal") == Argument{});
}

TEST_CASE("values have their C sizes") {
    CHECK(argument_of("%t = OpTypeFloat 16") == value(2));
    CHECK(argument_of("%t = OpTypeVector %float 3") == value(16));
    CHECK(argument_of("%t = OpTypeVector %ulong 16") == value(128));
    CHECK(struct_argument("%uchar %ulong %uchar") == value(24));
    CHECK(struct_argument("%uchar %float3") == value(32));
    CHECK(struct_argument("%bytes3 %bytes3") == value(6));
    CHECK(struct_argument("%inner %uchar") == value(24));
    CHECK(struct_argument("%uchar %ulong %uchar", "OpDecorate %s CPacked") == value(10));
    CHECK(struct_argument("%uchar %inner", "OpDecorate %inner CPacked") == value(10));
    CHECK(struct_argument("%uchar %global_uint") == value(16));
    CHECK(struct_argument("%uchar %global_uint", "", "Physical32") == value(8));
}

TEST_CASE("decoration groups count as decorations") {
    CHECK(struct_argument("%uchar %ulong", R"(OpDecorate %group CPacked
                                              %group = OpDecorationGroup
                                              OpGroupDecorate %group %s)") == value(9));
}

TEST_CASE("a type whose size is open, too large or too deep is unknown") {
    CHECK(argument_of("%n = OpSpecConstant %uint 4\n%t = OpTypeArray %uint %n") == Argument{});
    CHECK(argument_of("%n = OpConstant %ulong 0x4000000000000001\n%t = OpTypeArray %uint %n") ==
          Argument{});
    const auto nested = [](unsigned depth) {
        std::string types = "%s0 = OpTypeFloat 16\n";
        for (unsigned level = 1; level < depth; ++level)
            types += fmt::format("%s{} = OpTypeStruct %s{}\n", level, level - 1);
        return argument_of(types + fmt::format("%t = OpTypeStruct %s{}", depth - 1));
    };
    CHECK(nested(spirv::max_type_nesting) == value(2));
    CHECK(nested(spirv::max_type_nesting + 1) == Argument{});
}

TEST_CASE("what is said of a wrapper or of the function it wraps holds for the kernel") {
    const std::string holder = GENERATE("k", "real");
    Assembly assembly = wrapped_kernel();
    assembly.entry_points += fmt::format(
        "\nOpExecutionMode %{0} LocalSize 8 4 2\nOpExecutionMode %{0} SubgroupSize 16", holder);
    assembly.annotations = fmt::format(
        "OpDecorate %{0}_p FuncParamAttr ByVal\nOpDecorate %{0} UserSemantic \"num-thread-per-eu "
        "4\"",
        holder);
    const Bytes code = assemble(assembly);
    const Module module(code);
    const spirv::Kernel& kernel = module.kernels()[0];
    CHECK(module.signature(kernel) == Signature{value(16)});
    CHECK(kernel.required_group == std::array<std::uint32_t, 3>{8, 4, 2});
    CHECK(kernel.required_simd == 16U);
    CHECK(kernel.register_pin == "num-thread-per-eu 4");
    CHECK(module.simd_dependence(kernel));
}

TEST_CASE("a required group may be given by constants") {
    Assembly assembly{.functions = function("k")};
    assembly.entry_points += "\nOpExecutionModeId %k LocalSizeId %u3 %u2 %u1";
    const Bytes code = assemble(assembly);
    CHECK(Module(code).kernels()[0].required_group == std::array<std::uint32_t, 3>{3, 2, 1});
}

TEST_CASE("a stated register size is a pin and an automatic one is none") {
    const auto pin = [](const std::string& annotations) {
        const Bytes code = assemble({.annotations = annotations, .functions = function("k")});
        return Module(code).kernels()[0].register_pin;
    };
    CHECK(pin("!0x00040010 %k !6461 !256") == "MaximumRegistersINTEL 256");
    CHECK(pin("!0x0004014b %k !6462 %u3") == "MaximumRegistersIdINTEL 3");
    CHECK(!pin("!0x00040010 %k !6463 !0"));
    CHECK(pin("OpDecorateString %k UserSemantic \"num-thread-per-eu 8\""));
    CHECK(!pin("OpDecorate %k UserSemantic \"num-thread-per-eu 0\""));
    CHECK(!pin("OpDecorate %k UserSemantic \"tile 4\""));
}

TEST_CASE("function pointers and the vector back end are noticed") {
    const auto traits = [](const std::string& annotations, const std::string& globals) {
        const Bytes code =
            assemble({.annotations = annotations, .globals = globals, .functions = function("k")});
        return Module(code).traits();
    };
    CHECK(!traits("", "").uses_function_pointers);
    CHECK(!traits("", "").vector_backend);
    CHECK(
        traits("", "%p = OpConstantFunctionPointerINTEL %private_uint %k").uses_function_pointers);
    CHECK(traits("OpDecorate %k VectorComputeFunctionINTEL", "").vector_backend);
}

TEST_CASE("specialisation constants have the sizes of their types") {
    const Bytes code = assemble({.annotations = R"(OpDecorate %flag SpecId 1
                                                   OpDecorate %wide SpecId 70000)",
                                 .globals = R"(%flag = OpSpecConstantTrue %bool
                                               %wide = OpSpecConstant %ulong 5)",
                                 .functions = function("k")});
    const Module module(code);
    CHECK(module.has_spec_constants());
    CHECK(module.spec_constant_size(1) == 1U);
    CHECK(module.spec_constant_size(70000) == 8U);
    CHECK(!module.spec_constant_size(2));
}

TEST_CASE("sub-group instructions anywhere in the call graph fix the SIMD width") {
    CHECK(!dependence_on(""));
    CHECK(!dependence_on("OpControlBarrier %u2 %u2 %u0"));
    CHECK(!dependence_on("%x = OpGroupIAdd %uint %u2 Reduce %u1"));
    CHECK(!dependence_on("%again = OpFunctionCall %void %middle"));
    CHECK(dependence_on("OpControlBarrier %u3 %u3 %u0"));
    CHECK(dependence_on("%x = OpGroupIAdd %uint %u3 Reduce %u1"));
    CHECK(dependence_on("%x = OpSubgroupShuffleINTEL %uint %u1 %u1"));
    CHECK(dependence_on("!0x00031f40 %uint %unknown"));
}

TEST_CASE("sub-group built-ins and imports fix the SIMD width") {
    const auto reading = [](const std::string& built_in, const std::string& pointer) {
        return dependence_on("%x = OpLoad %uint " + pointer,
                             {.annotations = "OpDecorate %v BuiltIn " + built_in,
                              .globals = R"(%v = OpVariable %global_uint CrossWorkgroup
                                            %cast = OpSpecConstantOp %generic_uint PtrCastToGeneric %v)"});
    };
    CHECK(reading("SubgroupLocalInvocationId", "%v"));
    CHECK(reading("SubgroupMaxSize", "%cast"));
    CHECK(!reading("WorkDim", "%cast"));
    const auto calling = [](const std::string& name) {
        return dependence_on(
            "%x = OpFunctionCall %void %import",
            {.annotations = fmt::format("OpDecorate %import LinkageAttributes \"{}\" Import", name),
             .functions = "%import = OpFunction %void None %plain\nOpFunctionEnd"});
    };
    CHECK(calling("llvm.genx.GenISA.WaveAll") ==
          "calls the imported function llvm.genx.GenISA.WaveAll");
    CHECK(calling("_Z27__spirv_BuiltInSubgroupSizev"));
    CHECK(!calling("_Z26__spirv_BuiltInWorkgroupIdi"));
    CHECK(!calling("_Z13get_global_idj"));
    CHECK(calling("_Z18get_sub_group_sizev"));
}

}  // namespace zeshim::test
