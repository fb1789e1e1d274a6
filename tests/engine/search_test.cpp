// Which candidates one kernel gets, and what is decided.
#include <unistd.h>

#include <latch>

#include "base/clock.hpp"
#include "tests/engine/scripted.hpp"

namespace zeshim::test {

using engine::Decision;
using engine::Verdict;

TEST_CASE("the search ends with the first build that cures, and the log follows the decision") {
    Bench bench;
    bench.device.register_sizes = {128, 192, 256, 512};
    bench.backend.answers = {{"k:192", {.spill = 64}}, {"k:256", {}}};
    bench.open(Names{"k", "healthy"});
    const Decision decision = bench.decide("k");
    CHECK(bench.backend.builds() == Names{"k:192", "k:256"});
    CHECK(decision.verdict() == Verdict::rebuilt);
    CHECK(decision.reason().code == ReasonCode::spills_less);
    CHECK(as_text(decision.binary->code) == "k:256");

    CHECK(bench.logged_candidates == Names{"grf192 beaten", "grf256 chosen"});
    const log::Kernel& record = bench.logged.at(0);
    CHECK((record.decision == "rebuilt" && record.build == "grf256" && record.applied));
    CHECK((record.before.spill_bytes == 4096U && record.after.spill_bytes == 0U));
}

TEST_CASE("of builds that spill alike the milder is chosen, and one that gains nothing is not") {
    Bench bench(untuned);
    bench.device.register_sizes = {128, 192, 256, 512};
    bench.backend.answers = {{"k:256", {.spill = 64}}, {"k:512", {.spill = 64}}};
    bench.open(Names{"k"});
    const Decision decision = bench.decide("k");
    CHECK(trials_of(decision) == Names{"grf192 no_gain", "grf256 chosen", "grf512 beaten"});
    CHECK(as_text(decision.binary->code) == "k:256");
}

TEST_CASE("a build that has gone wider is held to the old width") {
    Bench bench;
    bench.backend.answers = {{"k:128", {.spill = 64, .simd = 16}}, {"k:256", {}}, {"k:256/16", {}}};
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
    bench.backend.answers = {{"k:256", {.keeps_registers = true}}};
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
    bench.worker = [&](const engine::Job& job, double) {
        engine::JobResult result = run_job(bench.backend, job);
        result.kernels.at(0).figures.spill_bytes = 0;
        result.kernels.at(0).figures.local_bytes = 4097;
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
    CHECK(bench.backend.builds().empty());
}

TEST_CASE("candidates after the first are built side by side, and decide as one at a time does") {
    const auto decide = [](std::size_t width) {
        Bench bench;
        bench.device.register_sizes = {128, 160, 192, 256, 512};
        bench.backend.answers = {{"k:256", {}}, {"k:512", {}}};
        bench.open(Names{"k"});
        std::latch together(static_cast<std::ptrdiff_t>(width));
        bench.worker = [&](const engine::Job& job, double) {
            if (width > 1 && job.assumed_registers > 160) together.arrive_and_wait();
            return run_job(bench.backend, job);
        };
        return trials_of(bench.decide_together({"k"}, width).at(0));
    };
    CHECK(decide(3) == Names{"grf160 no_gain", "grf192 no_gain", "grf256 chosen"});
    CHECK(decide(1) == decide(3));
}

TEST_CASE("the timeout bounds the whole search, and the best build so far stands") {
    const TempDir dir;
    Bench bench("rebuild.timeout_seconds = 2");
    bench.cache_dir = dir.path();
    bench.device.register_sizes = {128, 192, 256, 512};
    bench.backend.answers = {{"k:192", {.spill = 64}}};
    bench.open(Names{"k"});
    std::vector<double> deadlines;
    bench.worker = [&](const engine::Job& job, double deadline_ms) {
        deadlines.push_back(deadline_ms);
        while (deadlines.size() == 2 && milliseconds() <= deadline_ms) usleep(10'000);
        return run_job(bench.backend, job);
    };
    const double start = milliseconds();
    const Names trials = trials_of(bench.decide("k"));
    CHECK(deadlines.front() <= milliseconds());
    CHECK(milliseconds_since(start) >= 2000);
    CHECK(trials.front() == "grf192 chosen");
    CHECK(trials.back().ends_with(" timed_out"));
    CHECK(bench.decide("k").cache == engine::CacheUse::miss);
}

TEST_CASE("without a worker the caller's backend builds, and the log says so once") {
    Bench bench;
    bench.open(Names{"a", "b"});
    bench.worker = [](const engine::Job&, double) -> engine::JobResult {
        throw engine::NoWorker("there is none");
    };
    CHECK(bench.decide("a").built_by == engine::Builder::thread);
    CHECK(bench.decide("b").built_by == engine::Builder::thread);
    CHECK(bench.backend.builds() == Names{"a:256", "b:256"});
    CHECK(bench.notes == Names{"no_worker"});
}

TEST_CASE(
    "the exit does not wait for a search that a caller drives, which may be the one exiting") {
    class ExitingBackend : public ScriptedBackend {
    public:
        std::unique_ptr<Build> build(const ModuleSource& source) override {
            scheduler->finish_all();
            return ScriptedBackend::build(source);
        }
        std::shared_ptr<engine::Scheduler> scheduler = std::make_shared<engine::Scheduler>(1);
    } exiting;
    Bench bench("rebuild.timeout_seconds = 86400");
    bench.toolchain.worker_cannot_start = true;
    bench.open(Names{"k"});
    exiting.scheduler->wait(exiting.scheduler->start(bench.module, bench.opened("k")), exiting);
    CHECK(bench.logged.size() == 1);
    CHECK(bench.logged.at(0).reason == "no_worker");
}

TEST_CASE("a search that breaks off ends with a verdict") {
    Bench bench;
    bench.open(Names{"k"});
    bench.worker = [](const engine::Job&, double) -> engine::JobResult { throw std::bad_alloc(); };
    CHECK(bench.decide("k").reason().code == ReasonCode::internal_error);
    CHECK(bench.logged.at(0).decision == "skipped");
}

}  // namespace zeshim::test
