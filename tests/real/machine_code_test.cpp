// The figures of machine code against the compiler's own listing, and the cures that go by them.
#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "tests/real/listing.hpp"
#include "tests/real/rig.hpp"

namespace zeshim::test {
namespace {

constexpr const char* figures_only = "large_grf.enabled=false\nrebuild.finish_unlaunched=true\n";

ListedAccess is_spill(const std::string& line) {
    if (contains(line, "spill to") || contains(line, "scratch space spill"))
        return ListedAccess::store;
    const bool fills = contains(line, "fill from") || contains(line, "scratch space fill");
    return fills ? ListedAccess::load : ListedAccess::none;
}

std::vector<Listed> listings_of(const std::string& folder, const std::string& kernel) {
    std::vector<Listed> found;
    for (const auto& listing : compiler_listings(folder, kernel))
        found.push_back(read_listing(listing, is_spill));
    return found;
}

Listed logged(const Json& kernel) {
    return {kernel.number("before_instructions"), kernel.number("before_spill_stores"),
            kernel.number("before_spill_fills"), kernel.number("before_loop_spill_accesses")};
}

void check_against_listing(Rig&& rig, const Arguments& first_steps = {}) {
    const std::string folder = rig.dir / "listings/";
    rig.env = merged(rig.env, {{"IGC_ShaderDumpEnable", "1"}, {"IGC_DumpToCustomDir", folder}});
    const Trial trial =
        rig.shimmed(joined(first_steps,
                           {module("spill_shapes"), "kernel=beside_array", "kernel=calls_in_loop"}),
                    figures_only);
    INFO(trial.log);
    const Listed plain = logged(trial.log.kernel("beside_array"));
    CHECK(plain.in_loops > 0);
    CHECK(std::ranges::count(listings_of(folder, "beside_array"), plain) > 0);

    // All of the callee lies in its caller's loop.
    const Json record = trial.log.kernel("calls_in_loop");
    const Listed calling = logged(record);
    // The listing does not tell spills from the saves around a call.
    const std::uint64_t saves =
        record.has("before_stack_accesses") ? record.number("before_stack_accesses") : 0;
    CHECK(std::ranges::any_of(listings_of(folder, "calls_in_loop"), [&](const Listed& listed) {
        return listed.instructions == calling.instructions &&
               listed.stores + listed.loads == calling.stores + calling.loads + saves &&
               calling.in_loops > listed.in_loops;
    }));
}

}  // namespace

TEST_CASE("the figures of machine code are the compiler's own, on every family") {
    const std::string device =
        GENERATE("tgllp", "dg2", "pvc", "mtl-h", "arl-h", "bmg", "lnl-m", "ptl-h", "nvl-p");
    CAPTURE(device);
    check_against_listing(Rig(StackKind::current, device));
}

TEST_CASE("the figures are the old compiler's own, in both of its formats") {
    const std::string device = GENERATE("tgllp", "dg2", "pvc");
    CAPTURE(device);
    check_against_listing(Rig(StackKind::old, device));
    if (device == "dg2")
        check_against_listing(Rig(StackKind::old, device), {"flags=-ze-allow-zebin"});
}

TEST_CASE("the figures take in functions that are called by the stack") {
    Rig rig(StackKind::current, GENERATE("pvc", "bmg"));
    rig.env = {{"IGC_FunctionControl", "3"}};
    check_against_listing(std::move(rig));
}

TEST_CASE("traffic is each access's bytes for a work-item, times four in a loop") {
    Rig rig(StackKind::current, GENERATE("pvc", "bmg", "nvl-p"));
    const Json kernel = rig.shimmed({module("spill_shapes"), "kernel=beside_array"}, figures_only)
                            .log.kernel("beside_array");
    const Listed counts = logged(kernel);
    const std::uint64_t weighted = counts.stores + counts.loads + 3 * counts.in_loops;
    const std::uint64_t thread_bytes =
        kernel.number("before_spill_traffic") * kernel.number("before_simd");
    // An access moves one to four registers of 64 bytes.
    CHECK(thread_bytes > weighted * 64);
    CHECK(thread_bytes <= weighted * 256);
}

// The compiler counts whole variables, and before its last scheduling.
TEST_CASE("the peak of live registers is within 5 of the compiler's own") {
    Rig rig(StackKind::current, GENERATE("bmg", "pvc", "dg2"));
    const std::string flags = GENERATE("", " -ze-opt-large-register-file");
    const std::string folder = rig.dir / "statistics/";
    rig.env = {{"IGC_ShaderDumpEnable", "1"}, {"IGC_DumpToCustomDir", folder}};
    const Trial trial = rig.shimmed(
        {"flags=-Xfinalizer -dumpVISAJsonStats" + flags, module("mixed"), "kernel=spilling"},
        std::string(figures_only) + "pressure.enabled=true");
    const Json kernel = trial.log.kernel("spilling");
    std::vector<std::int64_t> errors;
    for (const std::string& path : list_files(folder)) {
        if (!path.ends_with(".stats.json")) continue;
        const Json own = Json::parse(read_file(path)).items().at(0);
        if (own.number("numAsmCount") != kernel.number("before_instructions")) continue;
        // The second count is 0 where the allocator for straight code has sufficed.
        const std::uint64_t peak =
            own.number(own.number("maxGRFPressure") > 0 ? "maxGRFPressure" : "maxGRFPressurePreRA");
        errors.push_back(
            static_cast<std::int64_t>(kernel.number("before_peak_live_registers") - peak));
    }
    CAPTURE(rig.device, flags, errors);
    REQUIRE_FALSE(errors.empty());
    CHECK(errors.front() <= 5);
    // There its temporaries for spills have 8 registers, of which the code uses half at a time.
    if (rig.device != "pvc" || flags.empty()) CHECK(errors.front() >= -5);
}

TEST_CASE("a kernel that does not spill starts no worker, and a warm run none at all") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("mixed"), "run=healthy", "run=spilling"};
    const std::string settings = GENERATE("", figures_only);
    const Json cold = rig.shimmed(steps, settings).log.kernel("spilling");
    rig.env = {{"LD_DEBUG", "files"}, {"LD_DEBUG_OUTPUT", rig.dir / "linker/out"}};
    std::filesystem::create_directory(rig.dir / "linker");
    const Trial warm = rig.shimmed(steps, settings);
    CHECK(list_files(rig.dir / "linker").size() == 1);
    CHECK(logged(warm.log.kernel("spilling")) == logged(cold));
    CHECK_FALSE(warm.log.kernel("healthy").has("before_instructions"));
}

TEST_CASE("without a libiga that works the figures are null, bytes decide, and doctor says so") {
    Rig rig(StackKind::current, "bmg");
    const std::string folder = rig.dir / "compiler";
    std::filesystem::create_directory(folder);
    std::filesystem::create_symlink(rig.stack.library_path.at(0) + "/libigc.so.2",
                                    folder + "/libigc.so.2");
    if (GENERATE(false, true)) rig.dir.write("compiler/libiga64.so.2", "not a library");
    rig.stack.library_path.insert(rig.stack.library_path.begin(), folder);

    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{256});
    CHECK_FALSE(trial.log.kernel("spilling").has("before_spill_traffic"));
    const Outcome doctor = run(rig.stack.command({zeshim_command(), "doctor", "--simulate", "bmg"},
                                                 {{"HOME", rig.dir.path()}}));
    CHECK(contains(doctor.out, "bytes spilled decide"));
}

TEST_CASE("the other spill cost helps at any size, beside the application's own finalizer option") {
    const auto [stack, device, flags] = GENERATE(table<StackKind, std::string, std::string>(
        {{StackKind::current, "bmg", "-ze-opt-large-register-file -Xfinalizer -nolocalra"},
         {StackKind::old, "tgllp", ""}}));
    Rig rig(stack, device);
    const std::string name = stack == StackKind::old ? "gemm_tile" : "reaction_rates";
    const Trial trial = rig.shimmed({"flags=" + flags, module("workloads"), "run=" + name});
    INFO(trial.log);
    const Json kernel = trial.log.kernel(name);
    const Json tuned = trial.log.of_type("candidate").where("build", "spillcost").only();
    CHECK(tuned.number("spill_traffic") < kernel.number("before_spill_traffic"));
    CHECK(kernel.number("after_registers") == kernel.number("before_registers"));
}

TEST_CASE("a tuned build never reaches the application through the driver's own cache") {
    Rig rig(StackKind::current, "bmg");
    std::filesystem::create_directory(rig.dir / "driver");
    rig.env = {{"NEO_CACHE_PERSISTENT", "1"}, {"NEO_CACHE_DIR", rig.dir / "driver"}};
    const Arguments steps{large_flags, module("workloads"), "run=reaction_rates"};
    const Trial trial = rig.shimmed(steps);
    CHECK(trial.log.kernel("reaction_rates").number("after_spill_bytes") == 0);
    CHECK(rig.bare(steps).spills() == trial.spills());
}

TEST_CASE("groups that the best build cannot take get a search of their own") {
    Rig rig(StackKind::current, "pvc");
    const Trial trial =
        rig.shimmed({module("mixed"), "kernel=spilling", "arguments", "group=1024", "launch",
                     "launch", "launch", "launch", "group=64", "launch", "execute"},
                    untuned);
    INFO(trial.log);
    CHECK(trial.registers() == Sizes(5, 256));
    CHECK(trial.simd_widths() == Sizes{32, 32, 32, 32, 16});
    const Json report = rig.report({"--sort", "launches"});
    REQUIRE(report["kernels"].items().size() == 2);
    CHECK(report["totals"].number("kernels") == 1);
    const Json further = report["kernels"].items().at(0);
    CHECK(further.number("for_group_items") == 1024);
    CHECK(further.text("launched_build") == "grf256");
    CHECK(further.number("rebuilt_launches") == 4);
}

TEST_CASE("by default a kernel that shows a sign of lockstep keeps its width") {
    Rig rig(StackKind::current, "pvc");
    const Arguments steps{module("lockstep"),    "items=64",         "run=volatile_access",
                          "run=without_barrier", "run=with_barrier", "run=late_barrier"};
    const Trial safe = rig.shimmed(steps, untuned);
    CHECK(safe.simd_widths() == Sizes{32, 32, 16, 32});
    CHECK(contains(safe.log.kernel("volatile_access").text("detail"), "has a volatile access"));
    CHECK(contains(safe.log.kernel("without_barrier").text("detail"), "without a barrier"));
    CHECK(rig.shimmed(steps, std::string(untuned) + "large_grf.narrow_simd=true").simd_widths() ==
          Sizes{16, 16, 16, 16});
}

}  // namespace zeshim::test
