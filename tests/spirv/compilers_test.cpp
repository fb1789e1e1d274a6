// What real compilers write, and what Intel's compiler makes of the edits.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "formats/native/binary.hpp"
#include "formats/spirv/instruction.hpp"
#include "formats/spirv/variables.hpp"
#include "tests/spirv/generator.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using spirv::Module;

Figures build(StackKind stack, const std::string& device, ByteView code, const std::string& kernel,
              const std::string& options = "") {
    const TempDir dir;
    run_ok(ocloc_command(stack, {"compile", "-spirv_input", "-file", save(dir, "k.spv", code),
                                 "-device", device, "-output_no_suffix", "-out_dir", dir / "out",
                                 "-options", "-ze-allow-zebin " + options}));
    const Bytes binary = load(dir / (stack == StackKind::old ? "out/k" : "out/k.bin"));
    for (const native::Kernel& built : native::read_kernels(binary)) {
        if (built.name == kernel) return built.figures;
    }
    FAIL("the binary has no kernel " << kernel);
    return {};
}

}  // namespace

TEST_CASE("ocloc's signatures are read exactly") {
    const Bytes code = compile_with(GENERATE(StackKind::old, StackKind::current), R"(
        typedef struct { char tag; double weight; short parts[3]; } Padded;
        typedef struct __attribute__((packed)) { char tag; int value; } Packed;
        typedef struct __attribute__((aligned(32))) { int value; } Aligned;
        kernel void k(global int* a, constant int* b, local int* c, read_only image2d_t d, sampler_t e,
                      char f, float3 g, Padded h, Packed i, Aligned j) {})");
    const Module module(code);
    using enum ArgumentKind;
    CHECK(module.signature(*module.find_kernel("k")) == Signature{{buffer, 8},
                                                                  {buffer, 8},
                                                                  {local, 0},
                                                                  {image, 8},
                                                                  {sampler, 8},
                                                                  {value, 1},
                                                                  {value, 16},
                                                                  {value, 24},
                                                                  {value, 5},
                                                                  {value, 32}});
}

TEST_CASE("a SYCL module has shared state only if it uses a device_global") {
    const auto state_of = [](const std::string& name) {
        const Bytes code = sycl_kernel(name).code;
        const Module module(code);
        return spirv::state_in_use(std::array{&module});
    };
    CHECK(state_of("Counts").size() == 1);
    for (const char* name : {"Tiles", "Specialised", "Shuffles"}) {
        const spirv::Traits traits = Module(sycl_kernel(name).code).traits();
        CHECK(state_of(name).empty());
        CHECK(!traits.uses_function_pointers);
        CHECK(!traits.vector_backend);
    }
}

TEST_CASE("SYCL's pins, constants and sub-groups are read") {
    CHECK(Module(sycl_kernel("Pinned").code).kernels()[0].register_pin == "num-thread-per-eu 4");
    CHECK(!Module(sycl_kernel("Automatic").code).kernels()[0].register_pin);
    CHECK(Module(sycl_kernel("Specialised").code).spec_constant_size(0) == 2U);
    for (const std::string name : {"Shuffles", "Tiles"}) {
        const SyclKernel sycl = sycl_kernel(name);
        const Module module(sycl.code);
        CHECK(module.simd_dependence(module.kernels()[0]).has_value() == (name == "Shuffles"));
    }
}

TEST_CASE("both drivers' compilers build a cut, narrowed and rewritten kernel") {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const std::string options = GENERATE("", "-g");
    const std::vector<std::string> names{"second"};
    const Bytes code = compile_with(
        stack, generator_prelude() + generate_kernel("first", 1) + generate_kernel("second", 2),
        "-w " + options);
    const Bytes part = cut(code, "second");
    CHECK(count_opcode(part, spv::OpFunction) < count_opcode(code, spv::OpFunction));
    if (validation_errors(code).empty()) CHECK(validation_errors(part).empty());
    const auto rewrite =
        move_arrays(spirv::require_simd(Module(part), names, 16), "second", {32, 32768});
    const Figures figures = build(stack, "pvc", rewrite.code, "second", options);
    CHECK(figures.simd == 16U);
    CHECK(figures.local_bytes > 0);
    CHECK(figures.local_bytes <= rewrite.local_bytes);
}

TEST_CASE("attention spills with 256 registers, and not at all once its tiles have moved") {
    const Bytes code = cut(load(kernel_file("attention")), "attention");
    const Figures large =
        build(StackKind::current, "bmg", code, "attention", "-ze-opt-large-register-file");
    CHECK(large.registers == 256U);
    CHECK(large.spill_bytes > 0U);
    const auto rewrite = move_arrays(code, "attention", {64, 65536});
    const Figures moved = build(StackKind::current, "bmg", rewrite.code, "attention");
    CHECK(moved.spill_bytes == 0U);
    CHECK(moved.private_bytes.value_or(0) == 0);
    CHECK(moved.local_bytes == 65536U);
}

TEST_CASE("the current compiler builds a rewritten SYCL kernel") {
    const SyclKernel tiles = sycl_kernel("Tiles");
    const auto rewrite = move_arrays(tiles.code, tiles.name, {64, 65536});
    CHECK(build(StackKind::current, "bmg", rewrite.code, tiles.name).local_bytes ==
          rewrite.local_bytes);
}

}  // namespace zeshim::test
