#include "cli/commands/doctor/self_test.hpp"

#include <fmt/core.h>

#include <cstring>

#include "analysis/merge.hpp"
#include "analysis/occupancy.hpp"
#include "base/file.hpp"
#include "cli/commands/doctor/test_kernels.hpp"
#include "policies/cure.hpp"

namespace zeshim::cli {
namespace {

constexpr LevelZero::Launches stirring{.group_items = 32, .number = 64, .times = 12};
constexpr std::size_t warm_up_launches = 3;
// A prime, so that no two work-items of a group start alike, nor the same two of neighbouring
// groups.
constexpr std::uint32_t different_inputs = 61;

Probe::Plan plan_for(const Recipe& recipe, Probe::Plan plan) {
    plan.assignments = {"mode=enforce",
                        "rebuild.use=" + recipe.label(),
                        fmt::format("max_group_size={}", stirring.group_items),
                        "registers.forbid=[]",
                        "build.add_options=[]",
                        "dump.enabled=false",
                        "trace.launches=true",
                        "trace.max_size_mb=16"};
    // The cures' own keys go back to their defaults.
    for (const Cure* cure : all_cures()) {
        for (const config::Option& key : cure->keys)
            plan.assignments.push_back(fmt::format("{}={}", key.key, key.to_toml(key.get({}))));
    }
    return plan;
}

std::uint32_t input_of(std::size_t item) { return (item % different_inputs + 1) * 2654435761U; }

std::vector<std::uint32_t> expected_results() {
    std::vector<std::uint32_t> words;
    for (std::size_t item = 0; item < different_inputs; ++item) {
        std::uint32_t& word = words.emplace_back(input_of(item));
        for (std::uint32_t i = 0; i < stirring.times; ++i) word = stirred(word, stirring.number);
    }
    return words;
}

void run_kernel(LevelZero& level_zero, const std::string& result_file) {
    const LevelZero::Gpu gpu = std::move(level_zero.gpus().front());
    const std::string name = "self_test";
    const auto module = level_zero.create_module(gpu, stirring_kernel(name));
    const auto kernel = level_zero.create_kernel(module.get(), name);
    // These fill the device at any SIMD width.
    std::vector<std::uint32_t> data(32 * std::max(gpu.hardware_threads, 1U));
    for (std::size_t item = 0; item < data.size(); ++item) data[item] = input_of(item);
    level_zero.run(gpu, kernel.get(), stirring, data);
    write_file_atomically(result_file, {reinterpret_cast<const std::uint8_t*>(data.data()),
                                        data.size() * sizeof data[0]});
}

void compare_results(const std::string& result_file, std::span<const std::uint32_t> expected,
                     SelfTestRun& run) {
    constexpr std::size_t max_bytes = 1 << 30;
    const Bytes bytes = read_file(result_file, max_bytes);
    run.results = bytes.size() / sizeof expected[0];
    for (std::size_t item = 0; item < run.results; ++item) {
        const bool differs =
            std::memcmp(&bytes[item * sizeof expected[0]], &expected[item % expected.size()],
                        sizeof expected[0]) != 0;
        if (differs) ++run.wrong_results;
    }
}

std::string why_not_applied(const KernelRow& row, const Recipe& recipe) {
    if (recipe.steps.empty() || row.rebuilt_launches() > 0) return {};
    if (row.is_rebuilt()) return "its launches ran the original";
    return row.candidates.empty() ? row.record.detail : row.candidates.back().detail;
}

SelfTestRun run_one(std::string_view title, const Recipe& recipe, const Probe::Plan& base,
                    std::span<const std::uint32_t> expected) {
    const TempFolder folder;
    const std::string result_file = folder.path() + "/results";
    const Probe probe(plan_for(recipe, base),
                      [&](LevelZero& level_zero) { run_kernel(level_zero, result_file); });
    SelfTestRun run{.cure = std::string(title), .failure = probe.failure()};
    const Job job = merge_logs(probe.logs(), {.with_timelines = true});
    if (job.kernels.empty() || !run.failure.empty()) return run;
    run.row = job.kernels.front();
    if (!job.devices.empty()) run.device = job.devices.front();
    run.build = run.row->launched_build();
    run.not_applied = why_not_applied(*run.row, recipe);
    if (job.simulated) return run;

    compare_results(result_file, expected, run);
    std::size_t launches = 0;
    for (const log::Span& span : job.timelines.at(0).spans) {
        if (span.kind == "launch" && ++launches > warm_up_launches && span.duration_ns)
            run.times_ns.push_back(static_cast<double>(*span.duration_ns));
    }
    return run;
}

}  // namespace

std::vector<SelfTestRun> run_self_test(const Probe::Plan& base) {
    const std::vector<std::uint32_t> expected = expected_results();
    std::vector<SelfTestRun> runs{run_one("none", {}, base, expected)};
    if (!runs.front().row) return runs;
    const Figures own = runs.front().row->record.before;
    const DeviceInfo device = info_of(runs.front().device);
    for (const Cure* cure : all_cures()) {
        const auto step = cure->self_test(own, device);
        const auto* const why_needless = std::get_if<std::string>(&step);
        runs.push_back(
            why_needless
                ? SelfTestRun{.cure = std::string(cure->title), .not_applied = *why_needless}
                : run_one(cure->title, {{std::get<Step>(step)}}, base, expected));
    }
    return runs;
}

}  // namespace zeshim::cli
