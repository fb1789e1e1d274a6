// Which candidates one kernel gets, and what is decided.
#include <unistd.h>

#include <catch2/matchers/catch_matchers_string.hpp>

#include "engine/whole_builds.hpp"
#include "tests/engine/scripted.hpp"

namespace zeshim::test {

using engine::Decision;
using engine::Verdict;

TEST_CASE("the search ends with the first build that cures, and the log follows the decision") {
    Bench bench;
    bench.device.register_sizes = {128, 192, 256, 512};
    bench.answers = {{"k:192", {.spill = 64}}, {"k:256", {}}};
    bench.open(Names{"k", "healthy"});
    const Decision decision = bench.decide("k");
    CHECK(bench.candidates() == Names{"k:192", "k:256"});
    CHECK(decision.verdict() == Verdict::rebuilt);
    CHECK(decision.reason().code == ReasonCode::spills_less);
    CHECK(chosen_key(decision) == "k:256");

    CHECK(bench.logged_candidates == Names{"grf192 beaten", "grf256 chosen"});
    const log::Kernel& record = bench.logged.at(0);
    CHECK((record.decision == "rebuilt" && record.build == "grf256" && record.applied));
    CHECK((record.before.spill_bytes == 4096U && record.after.spill_bytes == 0U));
}

TEST_CASE("of builds that spill alike the milder is chosen, and one that gains nothing is not") {
    Bench bench(untuned);
    bench.device.register_sizes = {128, 192, 256, 512};
    bench.answers = {{"k:256", {.spill = 64}}, {"k:512", {.spill = 64}}};
    bench.open(Names{"k"});
    const Decision decision = bench.decide("k");
    CHECK(trials_of(decision) == Names{"grf192 no_gain", "grf256 chosen", "grf512 beaten"});
    CHECK(chosen_key(decision) == "k:256");
}

TEST_CASE("a build that has gone wider is held to the old width") {
    Bench bench;
    bench.answers = {{"k:128", {.spill = 64, .simd = 16}}, {"k:256", {}}, {"k:256/16", {}}};
    bench.open(Names{"k"});
    const Decision decision = bench.decide("k");
    CHECK(trials_of(decision) == Names{"grf256 simd_changed", "grf256+simd16 chosen"});
    const LaunchLimits& limits = decision.kernel.chosen()->limits;
    CHECK(
        (limits.max_group_items == 512 && limits.takes_default_group && !limits.takes_every_group));
}

TEST_CASE("a step that does not take is in no further recipe") {
    Bench bench(std::string(untuned) +
                "large_grf.narrow_simd = true\nprivate_to_slm.enabled = true\nmax_group_size = 64");
    bench.answers = {{"k:256", {.keeps_registers = true}}};
    bench.open(Names{"k"});
    const Decision decision = bench.decide("k");
    CHECK(trials_of(decision) ==
          Names{"grf256 registers_unchanged", "simd16 no_gain", "slm not_possible"});
    CHECK(decision.verdict() == Verdict::kept);
    CHECK(decision.reason().code == ReasonCode::registers_unchanged);
}

TEST_CASE("a cure's own limit on groups goes with its build") {
    Bench bench("large_grf.enabled = false\nprivate_to_slm.enabled = true\nmax_group_size = 64");
    bench.open(fake::ModuleSpec{{{.name = "k", .private_words = 16}}});
    // The move shows in no key, so the order of the builds must tell them apart.
    bench.settings.rebuild.max_workers = 1;
    bench.worker = [&](const engine::Job& job, const Deadline&) {
        const engine::JobResult result = bench.compile(job);
        bench.answers["k:128"] = {.local_bytes = 4097};
        return result;
    };
    const Decision decision = bench.decide("k");
    const LaunchLimits& limits = decision.kernel.chosen()->limits;
    CHECK(limits.max_group_items == 64);
    CHECK(limits.local_argument_room == 65536U - 4224);
}

TEST_CASE("a kernel for which nothing is tried has the reason") {
    const auto [configuration, code] = GENERATE(
        table<std::string, ReasonCode>({{"large_grf.enabled = false", ReasonCode::disabled},
                                        {"registers.forbid = 256", ReasonCode::forbidden},
                                        {"registers.force = 512", ReasonCode::size_unsupported},
                                        {"registers.forbid = 256\nprivate_to_slm.enabled = true",
                                         ReasonCode::group_size_unknown}}));
    Bench bench(untuned + configuration);
    bench.open(Names{"k"});
    const Decision decision = bench.decide("k");
    CHECK(decision.verdict() == Verdict::skipped);
    CHECK(decision.reason().code == code);
    CHECK(bench.candidates().empty());
}

TEST_CASE("the first candidate is the one that the original's figures call for") {
    const auto [spill, accesses, first] = GENERATE(
        table<std::uint32_t, std::uint32_t, std::string>({{16384, 9, "grf256"},
                                                          {16448, 9, "grf256+simd16"},
                                                          {16448, 0, "grf256"},
                                                          {32832, 9, "grf256+spillcost+simd16"}}));
    Bench bench;
    bench.answers = {{"k:128", {.spill = spill, .traffic = 1000, .in_loops = accesses}}};
    bench.open(Names{"k"});
    CHECK(bench.decide("k").kernel.trials.at(0).recipe.label() == first);
}

TEST_CASE("of several sizes the first is the least that would hold the spill") {
    Bench bench(untuned);
    bench.device.register_sizes = {128, 160, 192, 256, 512};
    bench.answers = {{"k:128", {.spill = 6000}},
                     {"k:256", {.fails = true}},
                     {"k:512", {.fails = true}},
                     {"k:192", {}}};
    bench.open(Names{"k"});
    CHECK(trials_of(bench.decide("k")) ==
          Names{"grf256 build_failed", "grf512 build_failed", "grf192 chosen"});
}

TEST_CASE("a kernel that nothing helps costs two candidates") {
    Bench bench;
    const Answer little_less{.spill = 42752, .traffic = 133'000, .in_loops = 4578};
    bench.answers = {{"k:128", {.spill = 103'168, .traffic = 230'000, .in_loops = 10641}},
                     {"k:256/16+spillcost", little_less},
                     {"k:256/16+spillcost+sched", little_less}};
    bench.open(Names{"k"});
    CHECK(bench.decide("k").verdict() == Verdict::kept);
    CHECK(bench.candidates().size() == 2);
}

TEST_CASE("a bold first candidate that fails leaves the milder ones their turn") {
    Bench bench(untuned);
    bench.answers = {{"k:128", {.spill = 20000, .traffic = 1000, .in_loops = 9}},
                     {"k:256/16", {.fails = true}},
                     {"k:256", {.spill = 64, .traffic = 10, .in_loops = 1}}};
    bench.open(Names{"k"});
    CHECK(trials_of(bench.decide("k")) == Names{"grf256+simd16 build_failed", "grf256 chosen"});
}

TEST_CASE("a width that the compiler has chosen by itself is not built again") {
    Bench bench(std::string(untuned) + "large_grf.narrow_simd = true");
    bench.answers = {{"k:256", {.simd = 16}}, {"k:256/32", {.spill = 64}}};
    bench.open(Names{"k"});
    CHECK(trials_of(bench.decide("k")) ==
          Names{"grf256 simd_changed", "grf256+simd32 beaten", "grf256+simd16 chosen"});
    CHECK(bench.candidates() == Names{"k:256", "k:256/32"});
}

TEST_CASE("a build that could not take the kernel's required group is not made") {
    Bench bench(std::string(untuned) + "large_grf.narrow_simd = true");
    bench.open(Names{"k"});
    Decision opened =
        bench.module->open_decision("k", {bench.module->original_record("k")->figures, 1024});
    CHECK(engine::Kernel(bench.scheduler, bench.module, opened).may_have_builds() == false);
    CHECK(bench.candidates() == Names{"k:256"});
}

TEST_CASE("rebuild.use builds its recipe and no other, gain or not") {
    const auto decide = [](const std::string& recipe, const std::string& kernel = "k") {
        Bench bench(fmt::format("rebuild.use = '{}'", recipe));
        bench.open(Names{"k", "healthy"});
        const Decision decision = bench.decide(kernel);
        return joined({decision.recipe().label(), enum_name(decision.reason().code)},
                      bench.candidates());
    };
    CHECK(decide(" SIMD16 + grf256") == Names{"grf256+simd16", "forced", "k:256/16"});
    CHECK(decide("sched", "healthy") == Names{"sched", "forced", "healthy:128+sched"});
    CHECK(decide("original") == Names{"original", "disabled"});
    CHECK(decide("grf512") == Names{"original", "size_unsupported"});
    CHECK(decide("simd8") == Names{"original", "size_unsupported"});
    CHECK(decide("slm") == Names{"original", "group_size_unknown"});
    const std::string mistake =
        GENERATE("grf", "grf0", "grf256+", "grf128+grf256", "sched2", "fast", "grf99999999999");
    CHECK_THROWS_WITH(decide(mistake),
                      Catch::Matchers::ContainsSubstring("grfN, spillcost, sched, simdN, slm"));
}

TEST_CASE("rebuild.use does not change a width that the kernel can observe") {
    Bench bench("rebuild.use = 'simd16'");
    bench.open(fake::ModuleSpec{{{.name = "k", .reads_simd_width = true}}});
    CHECK(bench.decide("k").reason().code == ReasonCode::pinned);
}

TEST_CASE("without a worker the originals run, and the log says so once") {
    Bench bench;
    bench.open(Names{"a", "b"});
    bench.worker = [](const engine::Job&, const Deadline&) -> engine::JobResult {
        throw engine::NoWorker("there is none");
    };
    CHECK(bench.decide("a").reason().code == ReasonCode::no_worker);
    CHECK(bench.decide("b").verdict() == Verdict::skipped);
    CHECK(bench.notes == Names{"no_worker"});
}

TEST_CASE("a failed build is retried whole and large, if registers are to blame") {
    Bench bench;
    bench.open(Names{"one", "healthy"});
    engine::Module& module = *bench.module;
    constexpr const char* blame = "error: too much scratch space";
    const auto retries = [&](const char* log) {
        return !retry_large(module, bench.toolchain, log).empty();
    };
    CHECK(!retries("error: undefined reference"));
    CHECK(!retries("warning: 128 registers spill\nerror: out of memory"));
    bench.toolchain.variables = {"IGC_TotalGRFNum=128"};
    CHECK(!retries(blame));
    bench.toolchain.variables = {};
    CHECK(retries(blame));
    CHECK(bench.candidates() == Names{"one:256 healthy:256"});
    bench.answers = {{"one:256", {.fails = true}}};
    CHECK(!retries(blame));
    CHECK(bench.notes == Names{"retry_failed"});
}

TEST_CASE("a search that breaks off ends with a verdict") {
    Bench bench;
    bench.open(Names{"k"});
    bench.worker = [](const engine::Job&, const Deadline&) -> engine::JobResult {
        throw std::bad_alloc();
    };
    CHECK(bench.decide("k").reason().code == ReasonCode::internal_error);
    CHECK(bench.logged.at(0).decision == "skipped");
}

}  // namespace zeshim::test
