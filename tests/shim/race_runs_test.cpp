// Races that go on through the cache, from run to run and between ranks.

#include "tests/shim/racing.hpp"

namespace zeshim::test {
namespace {

Setup sharing(const TempDir& folder, Setup setup) {
    setup.env["ZESHIM_CACHE_DIR"] = folder / "cache";
    return setup;
}

// Returns the number of runs that it took for the original to win.
int runs_until_verdict(const std::function<void(App&)>& program) {
    const TempDir folder;
    for (int runs = 1; runs <= 20; ++runs) {
        const Run run = scenario(sharing(folder, racing(1, 1.5)), program);
        if (verdict(run).starts_with("unfinished")) continue;
        CHECK(verdict(run) == "measured: original");
        return runs;
    }
    FAIL("no verdict");
    return 0;
}

}  // namespace

TEST_CASE("a kernel with a few launches in each run gets its verdict after a few runs") {
    const auto [launches, most_runs] = GENERATE(std::pair(1, 8), std::pair(3, 6), std::pair(8, 3));
    CHECK(runs_until_verdict([count = launches](App& app) {
              launch_often(app, app.mixed_kernel(), count);
          }) <= most_runs);
}

TEST_CASE("a kernel in a list that is replayed gets its verdict after a few runs") {
    const int runs = runs_until_verdict([](App& app) {
        app.list = app.regular_list();
        launch_groups(app, app.mixed_kernel(), filling_groups);
        check(app.ze.list_close(app.list));
        ze_command_queue_handle_t queue = app.queue();
        for (int i = 0; i < 20; ++i) {
            check(app.ze.queue_execute(queue, 1, &app.list, nullptr));
            check(app.ze.queue_synchronize(queue, UINT64_MAX));
        }
    });
    CHECK(runs <= 8);
}

TEST_CASE("a rank that is still racing takes the verdict of one that has finished") {
    const TempDir folder;
    const Setup slow_rank = sharing(folder, racing(1, 1.5));
    const Run run = scenario(slow_rank, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        launch_often(app, kernel, 6);
        // The other rank's clock says the opposite.
        CHECK(in_child([&] {
                  app.script.noise = [](std::uint64_t time_ns) {
                      return time_ns > filling_groups * usual_group_ns ? time_ns / 3 : time_ns;
                  };
                  launch_often(app, kernel, 200);
              }) == 0);
        launch_often(app, kernel, 200);
        CHECK(app.ran().back() == "spilling/256");
    });
    CHECK(run.log.of_type("race").where("winner", "original").empty());
}

}  // namespace zeshim::test
