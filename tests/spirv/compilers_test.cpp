// What real compilers write, and what Intel's compiler makes of the edits.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>

#include "formats/native/binary.hpp"
#include "formats/native/machine_code.hpp"
#include "formats/spirv/instruction.hpp"
#include "formats/spirv/variables.hpp"
#include "tests/spirv/generator.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using spirv::Module;

Bytes native_binary(StackKind stack, const std::string& device, ByteView code,
                    const std::string& options = "") {
    const TempDir dir;
    run_ok(ocloc_command(stack, {"compile", "-spirv_input", "-file", save(dir, "k.spv", code),
                                 "-device", device, "-output_no_suffix", "-out_dir", dir / "out",
                                 "-options", "-ze-allow-zebin " + options}));
    return load(dir / (stack == StackKind::old ? "out/k" : "out/k.bin"));
}

std::size_t differing_bytes(ByteView one, ByteView other, const std::string& kernel) {
    const Bytes first = native::machine_code(one, kernel).value().bytes;
    const Bytes second = native::machine_code(other, kernel).value().bytes;
    REQUIRE(first.size() == second.size());
    return std::inner_product(first.begin(), first.end(), second.begin(), std::size_t{0},
                              std::plus(), std::not_equal_to());
}

Figures build(StackKind stack, const std::string& device, ByteView code, const std::string& kernel,
              const std::string& options = "") {
    const Bytes binary = native_binary(stack, device, code, options);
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
    const Bytes code = compile_with(
        stack, generator_prelude() + generate_kernel("first", 1) + generate_kernel("second", 2),
        "-w " + options);
    const Bytes part = cut(code, "second");
    CHECK(count_opcode(part, spv::OpFunction) < count_opcode(code, spv::OpFunction));
    if (validation_errors(code).empty()) CHECK(validation_errors(part).empty());
    const auto rewrite =
        move_arrays(spirv::require_simd(Module(part), "second", 16), "second", {32, 32768});
    const Figures figures = build(stack, "pvc", rewrite.code, "second", options);
    CHECK(figures.simd == 16U);
    CHECK(figures.local_bytes > 0);
    CHECK(figures.local_bytes <= rewrite.local_bytes);
}

// A neighbour's constants and `printf` move offsets in the code, and so are left out here.
TEST_CASE("a cut kernel has the machine code that it has in its module") {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const std::string neighbour = GENERATE(
        "out[0] = 1;",
        // A plain sum turns fused multiply-adds off for every kernel of the module.
        "out[0] = out[1] + out[2];", "out[0] = pow(out[1], out[2]) * helper(out[3]);",
        "out[0] = apart(out[1], out[2]);", "((global double*)out)[0] /= 3;", "kept(out);",
        "local float shared[64]; shared[get_local_id(0)] = out[0]; barrier(CLK_LOCAL_MEM_FENCE);"
        "out[1] = shared[3];");
    CAPTURE(stack, neighbour);
    const Bytes code = compile_with(stack, R"(
        static __attribute__((noinline)) float apart(float x, float y) { return x * y + 1 / y; }
        float helper(float x) { return x * x + 3; }
        kernel void kept(global float* out) {
            float x = out[get_global_id(0)];
            for (int i = 0; i < out[0]; ++i) x = helper(x) * out[i] + sin(x) / 7;
            out[get_global_id(0)] = pow(x, apart(out[1], 3));
        }
        kernel void dropped(global float* out) {)" +
                                               neighbour + "}");
    // The code holds a hash of its module.
    CHECK(differing_bytes(native_binary(stack, "pvc", cut(code, "kept")),
                          native_binary(stack, "pvc", code), "kept") <= sizeof(std::uint64_t));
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
