// Builds that serve several kernels, and several processes.
#include <latch>
#include <thread>

#include "tests/engine/scripted.hpp"

namespace zeshim::test {

TEST_CASE("kernels share a build, and go on alone where their recipes part") {
    Bench bench(std::string(untuned) +
                "[[rule]]\nmatch.kernel = 'b'\nlarge_grf.narrow_simd = true");
    bench.backend.answers = {{"a:256", {}}, {"b:256/16", {}}};
    bench.open(Names{"a", "b", "c", "d"});
    const auto decisions = bench.decide_together({"a", "b", "c"});
    CHECK(bench.backend.builds() == Names{"a:256 b:256 c:256", "b:256/16"});
    CHECK(trials_of(decisions[0]) == Names{"grf256 chosen"});
    CHECK(trials_of(decisions[1]) == Names{"grf256 no_gain", "grf256+simd16 chosen"});
    CHECK(trials_of(decisions[2]) == Names{"grf256 no_gain"});
}

TEST_CASE("a shared build that fails is held against no kernel") {
    Bench bench(untuned);
    bench.backend.answers = {{"a:256", {}}, {"b:256", {.fails = true}}, {"c:256", {}}};
    bench.open(Names{"a", "b", "c"});
    const auto decisions = bench.decide_together({"a", "b", "c"});
    CHECK(bench.backend.builds() == Names{"a:256 b:256 c:256", "a:256", "b:256", "c:256"});
    CHECK(trials_of(decisions[0]) == Names{"grf256 chosen"});
    CHECK(trials_of(decisions[1]) == Names{"grf256 build_failed"});
    CHECK(trials_of(decisions[2]) == Names{"grf256 chosen"});
}

TEST_CASE("the cache gives back the trials, their limits and the binary") {
    const TempDir dir;
    const auto decide = [&](const std::string& configuration) {
        Bench bench(untuned + configuration);
        bench.cache_dir = dir.path();
        bench.backend.answers = {{"k:256/16", {}}};
        bench.open(Names{"k"});
        return std::pair{bench.decide("k"), bench.backend.builds().size()};
    };
    const auto [cold, cold_builds] = decide("large_grf.narrow_simd = true");
    const auto [warm, warm_builds] = decide("large_grf.narrow_simd = true");
    CHECK((cold_builds == 2 && warm_builds == 0));
    CHECK(trials_of(warm) == trials_of(cold));
    CHECK(warm.kernel.chosen()->figures == cold.kernel.chosen()->figures);
    CHECK(warm.kernel.chosen()->limits.max_group_items == 512);
    CHECK(warm.binary->code == cold.binary->code);
    CHECK(decide("").first.cache == engine::CacheUse::miss);
}

TEST_CASE("a rank that has stalled is waited for once") {
    const TempDir dir;
    Bench stalled(untuned);
    Bench other(std::string(untuned) + "rebuild.timeout_seconds = 2");
    for (Bench* bench : {&stalled, &other}) {
        bench->cache_dir = dir.path();
        bench->open(Names{"a", "b"});
    }
    std::latch is_building(1);
    std::latch may_end(1);
    stalled.worker = [&](const engine::Job& job, double) {
        is_building.count_down();
        may_end.wait();
        return run_job(stalled.backend, job);
    };
    const std::jthread rank([&] { stalled.decide_together({"a", "b"}); });
    is_building.wait();

    CHECK(other.decide("a").cost_ms >= 1000);
    CHECK(other.decide("b").cache == engine::CacheUse::miss);
    may_end.count_down();
    CHECK(other.backend.builds() == Names{"a:256", "b:256"});
    CHECK(other.notes == Names{"rank_stalled"});
}

TEST_CASE("a search that waits for another rank leaves its core to those that are queued") {
    const TempDir dir;
    Bench stalled;
    Bench other("rebuild.timeout_seconds = 86400");
    for (Bench* bench : {&stalled, &other}) {
        bench->cache_dir = dir.path();
        bench->open(Names{"a", "b"});
    }
    engine::Progress holder{stalled.opened("a")};
    const std::array batch{&holder};
    REQUIRE(begin_round(*stalled.module, batch).size() == 1);

    const auto scheduler = std::make_shared<engine::Scheduler>(1);
    const auto waiting = scheduler->start(other.module, other.opened("a"));
    other.open(Names{"b"});
    const auto queued = scheduler->start(other.module, other.opened("b"));
    CHECK(eventually([&] { return queued->decision() != nullptr; }));
    CHECK(waiting->decision() == nullptr);
    holder.lease.reset();
    scheduler->finish_all();
}

}  // namespace zeshim::test
