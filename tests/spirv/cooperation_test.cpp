// What real compilers write for work-items that count on each other: in step, or across groups.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "formats/spirv/waiting.hpp"
#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

struct Sample {
    std::string name;
    bool is_found;
    std::string body;
};

constexpr const char* sample_prelude = R"(
    #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
    #define CAS atomic_cmpxchg
    int twice(int x) { return 2 * x; }
    void put(local int* s, int i) { s[i] = i; }
    int get(int* anywhere) { return *anywhere; }
    void sync_in_function() { SYNC; }
    int peek(volatile global int* p) { return *p; }
    void peek_into(volatile global int* p, int* seen) { *seen = *p; }
    void add_float(volatile global int* p, float x) {
        union { int i; float f; } seen, next;
        do { seen.i = *p; next.f = seen.f + x; } while (CAS(p, seen.i, next.i) != seen.i);
    }
)";

void check_samples(const std::vector<Sample>& samples, const auto& finds) {
    const StackKind stack = GENERATE(StackKind::old, StackKind::current);
    const std::string options = GENERATE("", "-cl-opt-disable -g");
    std::string source = sample_prelude;
    for (const Sample& sample : samples) {
        source += "kernel void " + sample.name +
                  "(global int* g, local int* s, int n) { int l = get_local_id(0); "
                  "global atomic_int* a = (global atomic_int*)g; " +
                  sample.body + "}\n";
    }
    const Bytes code = compile_with(stack, source, "-w " + options);
    const spirv::Module module(code);
    for (const Sample& sample : samples) {
        CAPTURE(stack, options, sample.name);
        CHECK(finds(module, *module.find_kernel(sample.name)) == sample.is_found);
    }
}

bool keeps_width(const spirv::Module& module, const spirv::Kernel& kernel) {
    return module.simd_dependence(kernel) || module.lockstep_sign(kernel);
}

bool waits(const spirv::Module& module, const spirv::Kernel& kernel) {
    return spirv::groups_may_wait(module, kernel, {});
}

}  // namespace

TEST_CASE("a kernel keeps its width if its work-items may count on running in step") {
    check_samples(
        {{"exchange", true, "s[l] = l; g[l] = s[l ^ 1];"},
         {"volatile_write", true, "((volatile local int*)s)[l] = l;"},
         {"late_barrier", true, "s[l] = l; g[l] = s[l ^ 1]; SYNC; g[0] = s[0];"},
         {"last_steps", true,
          "s[l] = l; SYNC; for (int d = 64; d; d /= 2) { if (l < d) s[l] += s[l + d]; "
          "if (d > 32) SYNC; }"},
         {"around_loop", true, "for (int i = 0; i < n; ++i) { g[l] += s[l ^ 1]; SYNC; s[l] = i; }"},
         {"one_case", true,
          "s[l] = l; switch ((long)n << 32) { case 0: SYNC; break; case 1L << 32: break; "
          "default: SYNC; } g[l] = s[0];"},
         {"through_calls", true, "put(s, l); g[l] = get(s + (l ^ 1));"},
         {"vectors", true, "vstore2((int2)l, l, s); g[l] = vload2(l ^ 1, s).x;"},
         {"local_atomic", true, "atomic_inc(s); g[l] = s[0];"},
         {"other_memory", true, "s[l] = l; barrier(CLK_GLOBAL_MEM_FENCE); g[l] = s[l ^ 1];"},
         {"lone_fence", true, "g[l] = l; mem_fence(CLK_GLOBAL_MEM_FENCE); g[l + n] = g[l ^ 1];"},
         {"narrow_atomic", true,
          "atomic_fetch_add_explicit(a, 1, memory_order_relaxed, memory_scope_sub_group);"},
         {"narrow_barrier", true,
          "work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group);"},
         {"float_sum", true, "g[l] = work_group_reduce_add((float)g[l]);"},
         {"float_scan", true, "g[l] = work_group_scan_inclusive_add((float)g[l]);"},

         {"global_only", false, "for (int i = 0; i < n; ++i) g[l] += twice(g[l + i]);"},
         {"integer_sum", false, "g[l] = work_group_reduce_add(g[l]);"},
         {"volatile_private", false, "volatile int own = l; g[l] = own;"},
         {"wide_atomic", false, "atomic_inc(g);"},
         {"fenced_barrier", false, "g[l] = l; mem_fence(CLK_GLOBAL_MEM_FENCE); SYNC;"},
         {"tree", false,
          "s[l] = l; SYNC; for (int d = 64; d; d /= 2) { if (l < d) s[l] += s[l + d]; SYNC; } "
          "g[0] = s[0];"},
         {"tiles", false,
          "for (int i = 0; i < n; ++i) { vstore2((int2)i, l, s); put(s, twice(l)); "
          "sync_in_function(); g[l] += twice(get(s + i)) + vload2(0, s).y; SYNC; }"},
         {"private_beside", false, "int own = l; s[l] = 1; g[l] = get(&own); SYNC; g[0] = s[0];"}},
        keeps_width);
}

TEST_CASE("a loop that waits for another group is told from one that retries") {
    check_samples(
        {{"on_atomic", true, "atomic_fetch_add(a, 1); while (atomic_load(a) < n) {}"},
         {"on_volatile", true, "while (*(volatile global int*)g != n) {}"},
         {"on_adding_zero", true, "while (atomic_add(g, 0) < n) {}"},
         {"on_swap", true, "while (CAS(g, n, 0) != n) {}"},
         {"on_swap_of_loaded_goal", true, "int goal = g[1]; while (CAS(g, goal, 0) != goal) {}"},
         {"on_reset_swap", true,
          "int goal = n; while (!atomic_compare_exchange_strong(a, &goal, 0)) goal = n;"},
         {"behind_fence", true, "while (*g < n) mem_fence(CLK_GLOBAL_MEM_FENCE);"},
         {"through_call", true, "while (peek(g) < n) {}"},
         {"through_pointer", true, "int seen; do peek_into(g, &seen); while (seen < n);"},
         {"through_flag", true,
          "bool done = false; while (!done) { if (peek(g) == n) done = true; }"},
         {"through_local", true,
          "do { SYNC; if (l == 0) s[0] = atomic_load(a); SYNC; } while (s[0] < n);"},
         {"looking_back", true, "for (int k = 0; k < n;) { if (atomic_load(a + k) != 0) ++k; }"},
         {"beside_retry", true, "add_float(g + 1, 1); while (atomic_load(a) < n) {}"},
         {"around_retry", true, "while (atomic_load(a) < n) add_float(g + 1, 1);"},
         {"on_generation", true,
          "for (int i = 0; i < n; ++i) { int seen = atomic_load(a); atomic_inc(g + 1); "
          "while (CAS(g, seen, seen) == seen) {} }"},
         {"on_turn", true,
          "for (int i = 0; i < n; ++i) { int turn = g[i + 1]; "
          "while (CAS(g, turn, turn + 1) != turn) {} }"},
         {"on_reloaded_goal", true, "while (CAS(g, g[1], 0) != g[1]) {}"},
         {"reading_by_swap", true,
          "int seen = *g; do seen = CAS(g, seen, seen); while (seen < n);"},
         {"before_claim", true,
          "int seen; do seen = atomic_load(a); while (seen < n || CAS(g, seen, seen - 1) != "
          "seen);"},
         {"sharing_variable", true,
          "int seen; do seen = atomic_load(a); while (CAS(g, seen, seen * 3) != seen); "
          "do seen = atomic_load(a + 1); while (seen < n);"},
         {"generic_behind_fence", true, "while (get(g) < n) mem_fence(CLK_GLOBAL_MEM_FENCE);"},
         {"through_local_atomic", true,
          "do { SYNC; if (l == 0) atomic_xchg(s, atomic_load(a)); SYNC; } while (s[0] < n);"},

         {"no_loop", false, "if (atomic_load(a) == n) g[1] = peek(g);"},
         {"after_loop", false, "for (int i = 0; i < n; ++i) g[i] = i; if (peek(g)) g[1] = 0;"},
         {"counting", false, "for (int i = 0; i < n; ++i) atomic_add(g + i, l);"},
         {"volatile_data", false, "for (int i = 0; i < n; ++i) g[l] += peek(g + i);"},
         {"work_queue", false, "for (int i; (i = atomic_inc(g)) < n;) g[i + 1] = i;"},
         {"plain_data", false, "while (g[l] < n) ++l;"},
         {"local_flag", false, "while (*(volatile local int*)s == 0) {}"},
         {"float_sums", false, "for (int i = 0; i < n; ++i) add_float(g + i, l);"},
         {"retry_with_result", false,
          "int old = *g, seen; do { seen = old; old = CAS(g, seen, seen * 3); } while (old != "
          "seen);"},
         {"retry_to_maximum", false,
          "int seen; do seen = *(volatile global int*)g; while (seen < n && CAS(g, seen, n) != "
          "seen);"},
         {"retry_in_c11", false,
          "for (int i = 0; i < n; ++i) { int seen = atomic_load(a + i); "
          "while (!atomic_compare_exchange_weak(a + i, &seen, seen * 3)) {} }"}},
        waits);
}

TEST_CASE("SYCL's waits, retries and reductions are told apart") {
    const auto ask = [](const std::string& name, const auto& finds) {
        const SyclKernel sycl = sycl_kernel(name);
        const spirv::Module module(sycl.code);
        return finds(module, *module.find_kernel(sycl.name));
    };
    CHECK(ask("Waits", waits));
    CHECK(!ask("Retries", waits));
    CHECK(!ask("Reduces", waits));
    CHECK(!ask("Reduces", keeps_width));
    CHECK(ask("ReducesInStep", keeps_width));
}

TEST_CASE("a wait is followed into a module that is linked to the kernel's") {
    const Bytes library = compile_with(
        StackKind::old, "void await(volatile global int* flag) { while (*flag == 0) {} }");
    const Bytes caller = compile_with(
        StackKind::old,
        "void await(volatile global int*); kernel void k(global int* g) { await(g); }");
    const spirv::Module linked(library);
    const spirv::Module home(caller);
    CHECK(spirv::groups_may_wait(home, home.kernels()[0], std::array{&home, &linked}));
    CHECK(!waits(home, home.kernels()[0]));
}

TEST_CASE("a named barrier, which counts sub-groups, fixes the width") {
    const Bytes code =
        assemble({.globals = "%named = OpTypeNamedBarrier",
                  .functions = function("k", "%barrier = OpNamedBarrierInitialize %named %u2")});
    const spirv::Module module(code);
    CHECK(module.simd_dependence(module.kernels()[0]));
}

}  // namespace zeshim::test
