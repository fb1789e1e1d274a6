// Private memory and call stacks, on Intel's compilers.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/real/listing.hpp"
#include "tests/real/rig.hpp"

namespace zeshim::test {
namespace {

bool contains_any(const std::string& line, const std::vector<std::string>& parts) {
    return std::ranges::any_of(parts,
                               [&](const std::string& part) { return contains(line, part); });
}

// In these kernels it is every message of 32-bit values, but for spills and the kernel's prologue.
ListedAccess is_private(const std::string& line) {
    const bool has_words =
        contains_any(line, {".d32.", ".d32x", "untyped surface", "dword gather", "dword scatter"});
    if (!has_words || line.starts_with("//") ||
        contains_any(line, {"spill", "fill", "t.a32.ca", "t.a32u"}))
        return ListedAccess::none;
    return contains_any(line, {"store.", " write"}) ? ListedAccess::store : ListedAccess::load;
}

}  // namespace

TEST_CASE("private accesses are those of the compiler's listing, in scratch and in global memory") {
    const auto [stack, device] =
        GENERATE(table<StackKind, std::string>({{StackKind::current, "tgllp"},
                                                {StackKind::current, "dg2"},
                                                {StackKind::current, "pvc"},
                                                {StackKind::current, "bmg"},
                                                {StackKind::current, "ptl-h"},
                                                {StackKind::current, "nvl-p"},
                                                {StackKind::old, "tgllp"},
                                                {StackKind::old, "dg2"},
                                                {StackKind::old, "pvc"}}));
    Rig rig(stack, device);
    const std::string folder = rig.dir / "listings/";
    rig.env = {{"IGC_ShaderDumpEnable", "1"}, {"IGC_DumpToCustomDir", folder}};
    Arguments names{"small_table", "large_table", "spilled_addresses"};
    // There the compiler leaves out the fill of an address that it has spilled past 128 KiB.
    if (stack == StackKind::current && device == "tgllp") names.pop_back();
    Arguments steps{module("private_memory")};
    for (const std::string& name : names) steps.push_back("kernel=" + name);
    const Trial trial = rig.shimmed(steps, std::string(unlaunched_too) + "large_grf.enabled=false");
    for (const std::string& name : names) {
        const Json kernel = trial.log.kernel(name);
        const Listed logged{
            kernel.number("before_instructions"), kernel.number("before_private_stores"),
            kernel.number("before_private_loads"), kernel.number("before_loop_private_accesses")};
        std::vector<Listed> listed;
        for (const auto& listing : compiler_listings(folder, name))
            listed.push_back(read_listing(listing, is_private));
        CAPTURE(rig.stack.name, device, name, logged, listed);
        CHECK(logged.in_loops > 0);
        CHECK(std::ranges::count(listed, logged) > 0);
    }
}

TEST_CASE("an array that has left the registers is told of, and comes back on request") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("private_memory"), "run=small_table"};
    const Trial plain = rig.shimmed(steps);
    CHECK(plain.registers() == Sizes{128});
    CHECK(plain.log.verdict("small_table") == "skipped/private_memory");
    CHECK(plain.log.of_type("span").where("kind", "wait").empty());

    const Trial cured = rig.shimmed(steps, "rebuild.private_memory=true");
    CHECK(cured.registers() == Sizes{256});
    CHECK(cured.log.kernel("small_table").number("after_private_traffic") == 0);
}

TEST_CASE("a quick listing tells private memory and call stacks as a full one does") {
    const Rig rig(StackKind::current, "bmg");
    const Outcome outcome = run_ok(rig.stack.command(
        {zeshim_command(), "inspect", kernel_file("private_memory"), kernel_file("recursion"),
         kernel_file("mixed"), "--device", "bmg", "--as-built", "--format", "json"},
        {{"HOME", rig.dir.path()}}));
    const Records kernels{Json::parse(outcome.out)["kernels"].items()};
    CHECK(kernels.where("name", "small_table").only().text("reason") == "private_memory");
    CHECK(kernels.where("name", "only_recurses").only().text("decision") == "healthy");
    CHECK_FALSE(kernels.where("name", "spilling").only().has("before_instructions"));
}

TEST_CASE("a call stack is no spill, and costs no build") {
    Rig rig(StackKind::current, GENERATE("tgllp", "dg2", "pvc", "bmg"));
    const Trial trial =
        rig.shimmed({module("recursion"), "kernel=only_recurses", "kernel=recurses_and_spills"},
                    unlaunched_too);
    const Json tiny = trial.log.kernel("only_recurses");
    CHECK(tiny.text("decision") == "healthy");
    CHECK(tiny.number("before_spill_bytes") == trial.spills().at(0));
    CHECK(tiny.number("before_stack_bytes") == trial.spills().at(0));
    CHECK(trial.log.of_type("candidate").where("name", "only_recurses").empty());

    // Its 160 values take 4 bytes for each work-item, and most of them stay in registers.
    const Json heavy = trial.log.kernel("recurses_and_spills");
    const std::uint64_t spill =
        heavy.number("before_spill_bytes") - heavy.number("before_stack_bytes");
    CHECK(spill > 0);
    CHECK(spill < 640 * heavy.number("before_simd"));
    CHECK(heavy.number("before_loop_spill_accesses") > 0);

    const Json row = rig.report({"--kernel", "only_recurses"})["kernels"].items().at(0);
    CHECK(row.number("launched_spill_bytes") == trial.spills().at(0));
    CHECK(run({{zeshim_command(), "check", rig.log_dir(), "--max-spill", "0", "--kernel",
                "only_recurses"}})
              .status == 0);
}

}  // namespace zeshim::test
