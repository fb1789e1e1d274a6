// What the cache keeps of a search, and how processes and modules share it.
#include <fmt/format.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <latch>
#include <thread>

#include "tests/engine/scripted.hpp"

namespace zeshim::test {
namespace {

// One process of a user's, who has one cache.
struct Rank : Bench {
    Rank(const TempDir& dir, const std::string& configuration = "")
        : Bench(untuned + configuration) {
        cache_dir = dir.path();
        device.register_sizes = {128, 192, 256};
        answers = {{"k:192", {.spill = 64}}, {"k:256", {}}};
        open(Names{"k", "other"});
    }

    void fail(std::string_view option, ReasonCode code) {
        worker = [=, this](const engine::Job& job, const Deadline&) -> engine::JobResult {
            engine::JobResult result = compile(job);
            if (!contains(job.source.all_flags(), std::string(option))) return result;
            return {engine::Failure{{code, "scripted"}}};
        };
    }
};

}  // namespace

TEST_CASE("a later run finds each build, and makes only those that its settings add") {
    const TempDir dir;
    Rank first(dir, "registers.forbid = 256");
    CHECK(trials_of(first.decide("k")) == Names{"grf192 chosen"});
    CHECK(first.controls() == Names{"k:128"});

    Rank second(dir);
    const engine::Decision cold = second.decide("k");
    CHECK((second.controls().empty() && second.candidates() == Names{"k:256"}));

    Rank third(dir);
    CHECK(third.create("k")->first_search().is_over());
    const engine::Decision warm = third.decide("k");
    CHECK((third.controls().empty() && third.candidates().empty() && third.pending.empty()));
    CHECK(trials_of(warm) == trials_of(cold));
    CHECK(warm.kernel.chosen()->figures == cold.kernel.chosen()->figures);
    CHECK(warm.kernel.chosen()->binary->code == cold.kernel.chosen()->binary->code);
    CHECK((second.logged.at(0).cache == "miss" && third.logged.at(0).cache == "hit"));
}

TEST_CASE("a search that timed out keeps its best build, and resumes in the next run") {
    const TempDir dir;
    Rank first(dir);
    first.fail("large-register-file", ReasonCode::timed_out);
    CHECK(trials_of(first.decide("k")) == Names{"grf192 chosen", "grf256 timed_out"});
    CHECK(first.notes == Names{"timed_out"});

    Rank second(dir);
    CHECK(chosen_key(second.decide("k")) == "k:256");
    CHECK((second.controls().empty() && second.candidates() == Names{"k:256"}));
}

TEST_CASE("the timeout bounds the whole search") {
    const TempDir dir;
    Rank process(dir, "rebuild.timeout_seconds = 1");
    process.worker = [&](const engine::Job& job, const Deadline& deadline) {
        while (!is_control(job) && milliseconds() <= deadline.at_ms) usleep(10'000);
        return process.compile(job);
    };
    CHECK(process.decide("k").kernel.trials.empty() == false);
    CHECK(process.logged_candidates.back() == "grf256 timed_out");
    CHECK(process.candidates() == Names{"k:192"});
}

TEST_CASE("a failure is tried by three jobs, and by one rank of each") {
    const ReasonCode code =
        GENERATE(ReasonCode::worker_died, ReasonCode::timed_out, ReasonCode::build_failed);
    const TempDir dir;
    const auto tries = [&](int job, const std::string& configuration = "") {
        Rank rank(dir, configuration);
        rank.run = fmt::format("job {}", job);
        rank.fail("large-register-file", code);
        CHECK(chosen_key(rank.decide("k")) == "k:192");
        return std::ranges::count(rank.candidates(), "k:256");
    };
    for (int job = 1; job <= 5; ++job) {
        CAPTURE(job);
        CHECK(tries(job) == (job <= 3 ? 1 : 0));
        CHECK(tries(job) == 0);
    }
    CHECK(tries(6, "rebuild.timeout_seconds = 600") == 1);
}

TEST_CASE("ranks share each step, also after a failure") {
    const TempDir dir;
    {
        Rank killed(dir);
        killed.fail("file-size", ReasonCode::worker_died);
        killed.decide("k");
    }
    std::list<Rank> ranks;
    for (int rank = 0; rank < 6; ++rank) {
        Rank& process = ranks.emplace_back(dir);
        process.worker = [&process](const engine::Job& job, const Deadline&) {
            usleep(50'000);
            return process.compile(job);
        };
    }
    std::vector<std::shared_ptr<engine::Kernel>> kernels;
    for (Rank& rank : ranks) kernels.push_back(rank.create("k"));
    for (const auto& kernel : kernels) CHECK(kernel->may_have_builds());
    Names builds;
    for (const Rank& rank : ranks)
        builds = joined(joined(builds, rank.controls()), rank.candidates());
    CHECK(builds == Names{"k:192"});
}

TEST_CASE("equal modules share their work with no cache on disk") {
    Bench bench(untuned);
    bench.answers = {{"k:256", {}}};
    std::vector<std::shared_ptr<engine::Kernel>> kernels;
    for (int copy = 0; copy < 50; ++copy) {
        bench.open(Names{"k"});
        kernels.push_back(bench.create("k"));
    }
    std::list<std::jthread> launchers;
    for (const auto& kernel : kernels)
        launchers.emplace_back([kernel] { kernel->may_have_builds(); });
    launchers.clear();
    CHECK((bench.controls() == Names{"k:128"} && bench.candidates() == Names{"k:256"}));
    CHECK(std::ranges::count(bench.logged, "rebuilt", &log::Kernel::decision) == 50);
}

TEST_CASE("a candidate whose control has failed is not kept for a later run") {
    const TempDir dir;
    Rank strange(dir);
    strange.toolchain.variables = {"IGC_Strange=1"};
    strange.answers["k:128"] = {.spill = 64};
    strange.answers["k:192"] = {};
    CHECK(strange.decide("k").reason().code == ReasonCode::not_reproduced);
    CHECK(strange.candidates() == Names{"k:192", "k:192 other:192"});

    Rank usual(dir);
    CHECK(trials_of(usual.decide("k")) == Names{"grf192 beaten", "grf256 chosen"});
}

TEST_CASE("one other rank takes over from one that has stalled") {
    const TempDir dir;
    Rank stalled(dir);
    Rank other(dir, "rebuild.timeout_seconds = 6");
    std::atomic<bool> is_building = false;
    std::latch may_end(1);
    stalled.worker = [&](const engine::Job& job, const Deadline&) {
        is_building = true;
        may_end.wait();
        return stalled.compile(job);
    };
    const auto kernel = stalled.create("k");
    REQUIRE(eventually([&] { return is_building.load(); }));
    const engine::Decision decision = other.decide("k");
    may_end.count_down();
    kernel->may_have_builds();
    CHECK((decision.cost_ms >= 3000 && chosen_key(decision) == "k:256"));
    CHECK(other.notes == Names{"rank_stalled"});
}

TEST_CASE("a search that is dropped stops its workers, and leaves no failure behind") {
    const TempDir dir;
    std::atomic<int> building = 0;
    Rank process(dir);
    process.worker = [&](const engine::Job&, const Deadline& deadline) -> engine::JobResult {
        ++building;
        while (!*deadline.is_called_off) usleep(1000);
        --building;
        return {engine::Failure{{ReasonCode::timed_out}}};
    };
    const auto kernel = process.create("k");
    CHECK(kernel->add_handle());
    REQUIRE(eventually([&] { return building == 2; }));
    kernel->remove_handle();
    CHECK(process.logged.empty());
    kernel->remove_handle();
    CHECK(eventually([&] { return building == 0; }));
    CHECK(!kernel->add_handle());
    CHECK(process.logged.at(0).reason == "not_launched");
    CHECK(process.logged.at(0).before.spill_bytes == 4096U);

    Rank same_job(dir);
    same_job.run = process.run;
    CHECK(chosen_key(same_job.decide("k")) == "k:256");
}

}  // namespace zeshim::test
