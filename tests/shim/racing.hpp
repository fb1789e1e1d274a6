// Helpers that the tests of races share.
#pragma once

#include <algorithm>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {

inline constexpr std::uint64_t usual_group_ns = 1000;
// With 256 registers the fake device holds 64 groups of 64 work-items.
inline constexpr std::uint32_t resident_groups = 64;
inline constexpr std::uint32_t filling_groups = 128;

// Scripts kernels whose spill is cured by 256 registers, so that build is the static choice. The
// two builds' times are in units of `usual_group_ns` for each group.
inline Setup racing(double original_time, double large_time = 1) {
    return {.settings = "rebuild.select=measure", .prepare = [=](Script& script) {
                const auto time = [](double share) {
                    return static_cast<std::uint64_t>(share * usual_group_ns);
                };
                script.kernels["spilling"] = script.kernels["*case"] = {
                    {.spill = 4096, .time_ns = 0, .group_time_ns = time(original_time)},
                    {.registers = 256, .time_ns = 0, .group_time_ns = time(large_time)}};
            }};
}

inline void launch_groups(App& app, ze_kernel_handle_t kernel, std::uint32_t count) {
    app.group_count = count;
    app.launch(kernel);
}

inline void launch_often(App& app, ze_kernel_handle_t kernel, int launches) {
    for (int i = 0; i < launches; ++i) launch_groups(app, kernel, filling_groups);
    app.finish();
}

inline std::size_t launches_on(const App& app, std::uint32_t registers) {
    return std::ranges::count(app.record.launches, registers, &Launch::registers);
}

inline std::string verdict(const Run& run) {
    const Json race = run.log.of_type("race").only();
    return race.text("outcome") + ": " + race.text("winner");
}

}  // namespace zeshim::test
