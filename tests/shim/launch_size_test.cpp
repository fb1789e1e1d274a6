// The build for each size of launch, from races and from rebuild.use.
#include "tests/shim/racing.hpp"

namespace zeshim::test {
namespace {

// The rebuild saves a fixed time and loses in each group, so it is the faster up to 400 groups.
Setup crossing() {
    return {.settings = "rebuild.select=measure",
            .loader = Loader::current,
            .prepare = [](Script& script) {
                script.kernels["spilling"] = {
                    {.spill = 4096, .time_ns = 200'000, .group_time_ns = 1000},
                    {.registers = 256, .time_ns = 0, .group_time_ns = 1500}};
            }};
}

// Returns the registers that each launch ran with. No other call comes between the launches.
std::vector<std::uint32_t> registers_for(App& app, ze_kernel_handle_t kernel,
                                         const std::vector<std::uint32_t>& counts,
                                         bool has_arguments = false) {
    std::vector<std::uint32_t> registers;
    check(app.ze.set_group_size(kernel, 64, 1, 1));
    for (const std::uint32_t count : counts) {
        const ze_group_count_t groups{1, count, 1};
        void* buffer = &app;
        std::size_t local_bytes = 64;
        std::uint32_t value = count;
        std::array<void*, 3> arguments{&buffer, &local_bytes, &value};
        if (!has_arguments) check(app.ze.set_argument(kernel, 2, sizeof value, &value));
        check(has_arguments
                  ? app.ze.launch_with_arguments(app.list, kernel, groups, {64, 1, 1},
                                                 arguments.data(), nullptr, nullptr, 0, nullptr)
                  : app.ze.launch(app.list, kernel, &groups, nullptr, 0, nullptr));
        CHECK(app.record.launches.back().state.arguments.at(2) == bytes_of(count));
        registers.push_back(app.record.launches.back().registers);
    }
    return registers;
}

using Registers = std::vector<std::uint32_t>;

}  // namespace

TEST_CASE("launches that fit the device run the rebuild with no race, until a larger one comes") {
    const Run run = scenario(racing(1, 1.5), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        CHECK(registers_for(app, kernel, Registers(50, resident_groups)) == Registers(50, 256));
        CHECK(app.record.calls["zeEventCreate"] == 0);
        CHECK(registers_for(app, kernel, Registers(50, resident_groups + 1)).back() == 128);
        CHECK(registers_for(app, kernel, {1, resident_groups, resident_groups + 1}) ==
              Registers{256, 256, 128});
    });
    CHECK(run.log.of_type("race").where("outcome", "fits").size() == 1);
    CHECK(run.log.of_type("kernel").only().text("builds_by_size") == "grf256, original from 4097");
}

TEST_CASE("each class of launch size gets its own verdict") {
    const bool has_arguments = GENERATE(false, true);
    const Run run = scenario(crossing(), [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (int i = 0; i < 40; ++i) registers_for(app, kernel, {128, 2048}, has_arguments);
        CHECK(registers_for(app, kernel, {2048, 2048, 128, 128, 255, 4095, 8, 2048},
                            has_arguments) == Registers{128, 128, 256, 256, 256, 128, 256, 128});
    });
    CHECK(run.log.of_type("kernel").only().text("builds_by_size") ==
          "grf256, original from 131072");
}

TEST_CASE("shapes that never repeat are judged") {
    const auto [large_time, winner] = GENERATE(std::pair(1.2, 128U), std::pair(0.8, 256U));
    const Run run = scenario(racing(1, large_time), [wanted = winner](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (std::uint32_t length = 100; length < 1000; ++length)
            launch_groups(app, kernel, length);
        CHECK(launches_on(app, wanted) > 800);
    });
    CHECK(run.log.of_type("race").where("outcome", "measured").size() == 4);
}

TEST_CASE("a rule by launch size gives each launch its build, and times none") {
    const bool has_arguments = GENERATE(false, true);
    Setup setup = crossing();
    setup.settings = GENERATE("", "rebuild.select=measure");
    setup.config = "rebuild.use = 'Original, GRF256 from 640, original from 6401'";
    const Run run = scenario(setup, [&](App& app) {
        CHECK(registers_for(app, app.mixed_kernel(), {10, 10, 9, 9, 10, 100, 101, 100, 1},
                            has_arguments) ==
              Registers{256, 256, 128, 128, 256, 256, 128, 256, 128});
        CHECK(app.record.calls["zeEventCreate"] == 0);
        CHECK(app.compiles() == 3);  // the original, the control and one rebuild
    });
    CHECK(run.log.of_type("race").empty());
    CHECK(run.log.launches("spilling").sum("fallback_launches") == 0);
}

TEST_CASE(
    "the log names a recipe of a rule by size that has no build, and what runs in its place") {
    Setup setup = crossing();
    setup.config = "rebuild.use = 'grf256, simd8 from 640'";
    const Run run = scenario(setup, [](App& app) {
        CHECK(registers_for(app, app.mixed_kernel(), {9, 10}) == Registers{256, 128});
    });
    const Json kernel = run.log.of_type("kernel").where("name", "spilling").only();
    CHECK(kernel.text("builds_by_size") == "grf256, original from 640");
    CHECK(contains(kernel.text("detail"), "the original runs in place of simd8"));
}

}  // namespace zeshim::test
