// Edited modules, really executed on the CPU OpenCL runtime beside their originals.
#include <fmt/core.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstdlib>

#include "formats/spirv/index.hpp"
#include "tests/spirv/generator.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using Group = std::array<unsigned, 3>;

constexpr std::uint32_t ample_budget = 1 << 17;

// Runs each module under test and its original in one process, and compares their buffers.
class Comparison {
public:
    void add(const std::string& kernel, ByteView original, ByteView edited,
             const std::vector<Group>& groups) {
        const std::string stem = fmt::format("{}.{}", kernel, pairs_.size());
        const std::string before = save(dir_, stem + ".before.spv", original);
        const std::string after = save(dir_, stem + ".after.spv", edited);
        for (const Group& group : groups) {
            pairs_.emplace_back(add_job(originals_, before, kernel, group),
                                add_job(edits_, after, kernel, group));
        }
    }

    void require_equal() const {
        const std::string program = build_path("bin/spirv_execute");
        require_that(exists(program), "the OpenCL headers and loader");
        run_ok({.argv = joined(joined({program}, originals_), edits_),
                .env = merged(require_cpu_opencl(),
                              {{"LD_LIBRARY_PATH", require_stack_file("sycl/lib")},
                               {"CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE", "256KB"},
                               {"CL_CONFIG_CPU_VECTORIZER_MODE", "1"}}),
                .timeout_seconds = 500});
        for (const auto& pair : pairs_) {
            INFO(pair.second);
            const std::string expected = read_file(pair.first);
            CHECK(expected.find_first_not_of('\0') != std::string::npos);
            CHECK((expected == read_file(pair.second)));
        }
    }

private:
    static std::string add_job(Arguments& jobs, const std::string& module,
                               const std::string& kernel, const Group& group) {
        std::string output = fmt::format("{}.{}x{}x{}", module, group[0], group[1], group[2]);
        jobs.insert(jobs.end(), {module, kernel, fmt::format("{}", group[0]),
                                 fmt::format("{}", group[1]), fmt::format("{}", group[2]), output});
        return output;
    }

    TempDir dir_;
    Arguments originals_;
    Arguments edits_;
    std::vector<std::pair<std::string, std::string>> pairs_;
};

// Compilers leave the constant behind a memset out of the entry point's interface. With it listed,
// spirv-val accepts their output and so can judge the rewrite.
Bytes with_full_interface(ByteView code) {
    const spirv::Module module(code);
    spirv::Writer out;
    out.copy_header(code);
    for (const spirv::Instruction& instruction : module.index().all()) {
        if (instruction.opcode() != spv::OpEntryPoint || spirv::word_at(code, 1) < 0x10400) {
            out.copy(instruction);
            continue;
        }
        spirv::Words operands = instruction.words(1);
        operands.resize(instruction.position_after_string(3) - 1);
        for (const auto offset : module.index().variables)
            operands.push_back(module.index().at(offset)[2]);
        out.add(spv::OpEntryPoint, {}, operands);
    }
    return out.take();
}

// The optimiser and translator that DPC++ uses: byte offsets, merged stores, phis of pointers.
Bytes compile_optimised(std::string_view source) {
    const TempDir dir;
    run_ok({{require_stack_file("sycl/bin/compiler/clang"), "-c", "-target", "spir64",
             "-cl-std=CL2.0", "-O2", "-emit-llvm", "-fno-vectorize", "-fno-slp-vectorize", "-w",
             dir.write("k.cl", source), "-o", dir / "k.bc"}});
    run_ok({{require_stack_file("sycl/bin/compiler/llvm-spirv"), "--spirv-max-version=1.4",
             dir / "k.bc", "-o", dir / "k.spv"}});
    return load(dir / "k.spv");
}

Bytes compile(const std::string& compiler, std::string_view source) {
    if (compiler == "DPC++") return compile_optimised(source);
    return compile_with(compiler == "old ocloc" ? StackKind::old : StackKind::current, source,
                        "-w");
}

struct Tally {
    unsigned interleaved = 0;
    unsigned blocks = 0;
    unsigned left = 0;
    unsigned validated = 0;

    void add(const spirv::SlmRewrite& rewrite) {
        for (const spirv::PrivateArray& array : rewrite.arrays) {
            CHECK(array.moved == array.reason.empty());
            if (!array.moved) UNSCOPED_INFO(array.name << ": " << array.reason);
            ++(!array.moved ? left : array.interleaved ? interleaved : blocks);
        }
    }
};

unsigned setting(const char* variable, unsigned otherwise) {
    const char* value = std::getenv(variable);
    return value == nullptr ? otherwise : static_cast<unsigned>(std::stoul(value));
}

}  // namespace

TEST_CASE("generated kernels compute the same with their arrays in local memory") {
    const unsigned number = GENERATE(0U, 1U, 2U);
    const std::string compiler = std::array{"old ocloc", "current ocloc", "DPC++"}.at(number);
    const unsigned count = setting("ZESHIM_TEST_KERNELS", 10);
    const unsigned first = setting("ZESHIM_TEST_SEED", 1) + number * count;
    const std::array<Group, 6> groups{
        {{24, 1, 1}, {7, 1, 1}, {6, 4, 1}, {3, 5, 1}, {4, 2, 3}, {1, 3, 7}}};
    std::string source = generator_prelude();
    for (unsigned seed = first; seed < first + count; ++seed)
        source += generate_kernel(fmt::format("seed{}", seed), seed);
    const Bytes module = compile(compiler, source);
    Comparison comparison;
    Tally tally;
    for (unsigned seed = first; seed < first + count; ++seed) {
        const std::string kernel = fmt::format("seed{}", seed);
        INFO(compiler << ", " << kernel);
        const Bytes original = with_full_interface(cut(module, kernel));
        // Every third budget is too small for all of the arrays.
        const auto rewrite =
            move_arrays(original, kernel, {24, seed % 3 == 0 ? 24 * 400 : ample_budget});
        tally.add(rewrite);
        if (rewrite.code.empty()) continue;
        if (validation_errors(original).empty()) {
            CHECK(validation_errors(rewrite.code).empty());
            ++tally.validated;
        }
        comparison.add(kernel, original, rewrite.code, {groups.begin(), groups.end()});
    }
    CAPTURE(compiler, tally.interleaved, tally.blocks, tally.left, tally.validated);
    CHECK(tally.interleaved >= count);
    CHECK(tally.blocks > 0);
    CHECK(tally.interleaved + tally.blocks > 2 * tally.left);
    CHECK(tally.validated >= count / 2);
    comparison.require_equal();
}

TEST_CASE("a cut-down module computes what the whole one does") {
    const std::string options = GENERATE("", "-g");
    const Bytes module = compile_with(StackKind::current, R"(
        constant uint primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
        constant uint others[] = {1, 4, 9, 16};
        uint mix_in(uint x) { return x * 31 + primes[x % 8]; }
        uint twice(uint x) { return mix_in(mix_in(x)); }
        kernel void inner(global uint* out, global const uint* in, int n) {
            out[get_global_id(0)] = twice(in[get_global_id(0)]) + n;
        }
        kernel void outer(global uint* out, global const uint* in, int n) {
            inner(out, in, n);
            out[get_global_id(0)] ^= others[n % 4];
        }
        kernel void exchange(global uint* out, global const uint* in, int n) {
            local uint shared[16];
            shared[get_local_id(0)] = mix_in(in[get_global_id(0)]);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0)] = shared[(get_local_id(0) + n) % 16];
        })",
                                      options);
    Comparison comparison;
    for (const std::string kernel : {"inner", "outer", "exchange"}) {
        const Bytes part = cut(module, kernel);
        CHECK(count_opcode(part, spv::OpFunction) < count_opcode(module, spv::OpFunction));
        comparison.add(kernel, module, part, {{16, 1, 1}});
    }
    comparison.require_equal();
}

TEST_CASE("a SYCL kernel computes the same with its arrays in local memory") {
    const SyclKernel tiles = sycl_kernel("Tiles");
    const auto rewrite = move_arrays(tiles.code, tiles.name, {32, ample_budget});
    Tally tally;
    tally.add(rewrite);
    CHECK(tally.interleaved >= 3);
    CHECK(tally.blocks >= 1);
    Comparison comparison;
    comparison.add(tiles.name, tiles.code, rewrite.code, {{32, 1, 1}, {4, 2, 4}, {3, 3, 3}});
    comparison.require_equal();
}

TEST_CASE("the attention kernel computes the same with one tile moved, or both") {
    const Bytes module = load(kernel_file("attention"));
    Comparison comparison;
    for (const std::uint32_t budget : {32768U, 65536U}) {
        const auto rewrite = move_arrays(module, "attention", {64, budget});
        CHECK(rewrite.local_bytes == budget);
        comparison.add("attention", module, rewrite.code, {{64, 1, 1}});
    }
    comparison.require_equal();
}

TEST_CASE("library functions, stored pointers and debug information survive the move") {
    const std::string options = GENERATE("", "-g");
    const Bytes module = compile_with(StackKind::current, R"(
        kernel void k(global float* out, global const float* in, int n) {
            const size_t id = get_global_id(0);
            float whole[8] = {};
            ushort halves[16] = {};
            global const float* rows[4] = {in, in + id, in + 2 * id, in + n};
            volatile uint flags[8] = {};
            float sum = 0;
            for (int i = 0; i < n; ++i) {
                sum += modf(100 * rows[(id + i) % 4][i], &whole[(id + i) % 8]);
                vstore_half(sum, (id + i) % 16, (half*)halves);
                flags[(id + i) % 8] += id;
                barrier(CLK_LOCAL_MEM_FENCE);
                sum += whole[i % 8] + vload_half(i, (half*)halves) + flags[i % 8];
            }
            out[id] = sum;
        })",
                                      options);
    const auto rewrite = move_arrays(module, "k", {16, ample_budget});
    Tally tally;
    tally.add(rewrite);
    CHECK(tally.blocks == 3);
    CHECK(tally.interleaved == 1);
    Comparison comparison;
    comparison.add("k", module, rewrite.code, {{16, 1, 1}});
    comparison.require_equal();
}

TEST_CASE("numbers wider than the unit, and vloadn and vstoren, are split and joined") {
    const Bytes module = compile_with(StackKind::current, R"(
        kernel void k(global uint* out, global const uint* in, int n) {
            const size_t id = get_global_id(0);
            union { uint narrow[16]; ulong2 wide[4]; } big = {};
            union { float wide[8]; ushort narrow[16]; } small = {};
            uint x = in[id];
            for (int i = 0; i < n; ++i) {
                big.wide[x % 4] = (ulong2)(x * 0x123456789UL, ~x);
                small.wide[x % 8] = x;
                vstore3((uint3)(x, i, id), (x >> 4) % 5, big.narrow);
                barrier(CLK_LOCAL_MEM_FENCE);
                const uint4 four = vload4(i % 4, big.narrow);
                x = x * 31 + four.x + 3 * four.w + big.narrow[i] + small.narrow[x % 8 * 2];
                x += (uint)(big.wide[i % 4].x >> 20) + as_uint(small.wide[i % 8]);
            }
            out[id] = x;
        })");
    const auto rewrite = move_arrays(module, "k", {16, ample_budget});
    Tally tally;
    tally.add(rewrite);
    CHECK(tally.interleaved == 2);
    Comparison comparison;
    comparison.add("k", module, rewrite.code, {{16, 1, 1}});
    comparison.require_equal();
}

TEST_CASE("a variable's initialiser reaches every work-item's slot") {
    const Bytes module = assemble({
        .entry_points = R"(OpEntryPoint Kernel %k "k" %item)",
        .annotations = R"(OpDecorate %item BuiltIn GlobalLinearId
                          OpDecorate %item LinkageAttributes "__spirv_BuiltInGlobalLinearId" Import)",
        .globals = R"(%l8 = OpConstant %ulong 8
                      %tile = OpTypeArray %uint %l8
                      %private_tile = OpTypePointer Function %tile
                      %start = OpConstantComposite %tile %u3 %u1 %u2 %u2 %u0 %u3 %u1 %u3
                      %input = OpTypePointer Input %ulong
                      %item = OpVariable %input Input)",
        .functions = buffer_kernel(R"(%a = OpVariable %private_tile Function %start
                                      %b = OpVariable %private_tile Function
                                      OpCopyMemory %b %a
                                      %id = OpLoad %ulong %item
                                      %i = OpUMod %ulong %id %l8
                                      %from = OpInBoundsAccessChain %private_uint %b %i
                                      %to = OpPtrAccessChain %global_uint %out %id
                                      %value = OpLoad %uint %from
                                      OpStore %to %value)"),
    });
    const auto rewrite = move_arrays(module, "k", {16, ample_budget});
    CHECK(rewrite.local_bytes == 2 * 32 * 16);
    CHECK(validation_errors(rewrite.code).empty());
    Comparison comparison;
    comparison.add("k", module, rewrite.code, {{16, 1, 1}});
    comparison.require_equal();
}

}  // namespace zeshim::test
