// Binaries from the real compilers, judged by the kernels' source and by the driver's own figures.
#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "formats/native/binary.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

std::string source(const std::string& stem) { return source_path("tests/native/" + stem + ".cl"); }

std::string compiled(StackKind stack, const Arguments& arguments) {
    const TempDir dir;
    run_ok(ocloc_command(stack, joined({"compile", "-q", "-out_dir", dir.path(), "-output", "out",
                                        "-output_no_suffix"},
                                       arguments)));
    for (const std::string& file : list_files(dir.path())) {
        if (std::string content = read_file(file); native::is_native(as_bytes(content))) {
            return content;
        }
    }
    throw std::runtime_error("ocloc wrote no native binary");
}

struct Built {
    std::string binary;
    std::string figures;  // as build_client prints them
};

Built built(StackKind stack, const std::string& device, const std::string& spirv,
            const std::string& flags, const Arguments& constant = {}) {
    const TempDir dir;
    const Arguments argv{build_path("bin/native_build_client"), spirv, flags, dir / "out"};
    const Outcome outcome = run_ok(require_stack(stack).simulate(device, joined(argv, constant)));
    return {read_file(dir / "out"), outcome.out};
}

native::Kernel kernel_in(const std::string& binary, const std::string& name) {
    for (const native::Kernel& kernel : native::read_kernels(as_bytes(binary))) {
        if (kernel.name == name) return kernel;
    }
    throw std::runtime_error("no kernel " + name);
}

// EVERY_KIND in arguments.cl, with the sizes of OpenCL C.
void check_signatures(const std::string& binary) {
    using enum ArgumentKind;
    const Signature expected{{buffer, 8}, {local, 0},   {buffer, 8}, {value, 1},  {value, 2},
                             {value, 8},  {value, 16},  {value, 12}, {value, 32}, {value, 37},
                             {image, 8},  {sampler, 8}, {value, 4},  {value, 16}, {value, 16}};
    CHECK(native::read_kernels(as_bytes(binary)).size() == 3);
    CHECK(kernel_in(binary, "used").signature == expected);
    CHECK(kernel_in(binary, "unused").signature == expected);
    CHECK(kernel_in(binary, "bare").signature == Signature{});
}

}  // namespace

TEST_CASE("ocloc's binaries give every argument's kind and size") {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const Arguments input{"-file", source("arguments"), "-device", "dg2"};
    check_signatures(compiled(stack, input));
    if (stack == StackKind::old) {
        check_signatures(compiled(stack, joined(input, {"--format", "zebin"})));
    }
}

TEST_CASE("the driver's binaries give every argument's kind and size") {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const TempDir dir;
    const std::string spirv = compile_spirv(dir, "k", read_file(source("arguments")));
    check_signatures(built(stack, stack == StackKind::old ? "dg2" : "bmg", spirv, "").binary);
}

TEST_CASE("a binary's figures are the driver's") {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const bool large = GENERATE(false, true);
    const TempDir dir;
    const std::string spirv = compile_spirv(dir, "k", read_file(source("figures")));
    const Built module = built(stack, "dg2", spirv, large ? "-ze-opt-large-register-file" : "");
    for (const std::string name : {"arrays", "spills"}) {
        const Figures figures = kernel_in(module.binary, name).figures;
        const std::string line = fmt::format(
            "kernel {} {} {} {} {}\n", name, figures.simd.value(), figures.spill_bytes.value(),
            figures.private_bytes.value(), figures.local_bytes.value());
        INFO(line << "is not in\n" << module.figures);
        CHECK(contains(module.figures, line));
        CHECK(figures.registers == (large ? 256 : 128));
    }
    CHECK(kernel_in(module.binary, "arrays").figures.local_bytes >= 400);
    if (!large) CHECK(kernel_in(module.binary, "spills").figures.spill_bytes > 0);
}

TEST_CASE("ocloc's binaries and archives carry their SPIR-V and options") {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const std::string devices = GENERATE("dg2", "acm-g10,tgllp");
    const TempDir dir;
    const std::string spirv = compile_spirv(dir, "k", read_file(source("arguments")));
    const std::string binary = compiled(
        stack, {"-spirv_input", "-file", spirv, "-device", devices, "-options", "-cl-mad-enable"});
    check_signatures(binary);
    const auto origin = native::read_origin(as_bytes(binary));
    REQUIRE(origin);
    CHECK((as_text(origin->spirv) == read_file(spirv)));
    CHECK(contains(origin->options, "-cl-mad-enable"));
    CHECK_FALSE(origin->constants);
}

TEST_CASE("the current driver's binary records specialisation constants") {
    const TempDir dir;
    const std::string assembly = dir.write("k.spvasm", R"(
        OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        OpDecorate %constant SpecId 7
        %void = OpTypeVoid
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %type = OpTypeFunction %void %pointer
        %constant = OpSpecConstant %int 1
        %k = OpFunction %void None %type
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        OpStore %out %constant
        OpReturn
        OpFunctionEnd)");
    run_ok({{require_tool("spirv-as"), "--target-env", "spv1.1", assembly, "-o", dir / "k.spv"}});
    const Built module =
        built(StackKind::current, "bmg", dir / "k.spv", "-cl-mad-enable", {"7", "42"});
    const auto origin = native::read_origin(as_bytes(module.binary));
    REQUIRE(origin);
    CHECK(origin->constants == std::vector<SpecConstant>{{7, 42}});
    CHECK(contains(origin->options, "-cl-mad-enable"));
}

}  // namespace zeshim::test
