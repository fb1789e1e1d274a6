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

constexpr std::uint32_t group_items = 32;
constexpr std::uint32_t launches_in_run = 12;
constexpr std::size_t warm_up_launches = 3;

struct Exercise {
    SpillingKernel kernel;
    std::uint32_t repeats = 0;
    // So many work-items in a row have inputs of their own. A prime keeps neighbouring groups
    // unlike.
    std::uint32_t different_inputs = 0;
    std::vector<std::uint32_t> expected;

    std::uint32_t input_of(std::size_t item) const {
        return (item % different_inputs + 1) * 2654435761U;
    }
};

Exercise exercise_of(SpillingKernel kernel, std::uint32_t repeats, std::uint32_t different_inputs) {
    Exercise exercise{std::move(kernel), repeats, different_inputs};
    for (std::size_t item = 0; item < different_inputs; ++item) {
        std::uint32_t& word = exercise.expected.emplace_back(exercise.input_of(item));
        for (std::uint32_t i = 0; i < launches_in_run; ++i)
            word = exercise.kernel.on_host(exercise.kernel, word, repeats);
    }
    return exercise;
}

Probe::Plan plan_for(const Recipe& recipe, Probe::Plan plan) {
    plan.assignments = {"mode=enforce",
                        "rebuild.use=" + recipe.label(),
                        fmt::format("max_group_size={}", group_items),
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

void run_kernel(LevelZero& level_zero, const Exercise& exercise, const std::string& result_file) {
    const LevelZero::Gpu gpu = std::move(level_zero.gpus().front());
    const auto module = level_zero.create_module(gpu, exercise.kernel.module);
    const auto kernel = level_zero.create_kernel(module.get(), exercise.kernel.name);
    // These fill the device at any SIMD width.
    const std::size_t items = std::size_t{32} * std::max(gpu.hardware_threads, 1U);
    std::vector<std::uint32_t> data = exercise.kernel.table;
    const std::size_t table_words = data.size();
    for (std::size_t item = 0; item < items; ++item) data.push_back(exercise.input_of(item));
    level_zero.run(gpu, kernel.get(), {table_words, group_items, exercise.repeats, launches_in_run},
                   data);
    write_file_atomically(result_file, {reinterpret_cast<const std::uint8_t*>(&data[table_words]),
                                        items * sizeof data[0]});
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
                    const Exercise& exercise) {
    const TempFolder folder;
    const std::string result_file = folder.path() + "/results";
    const Probe probe(plan_for(recipe, base), [&](LevelZero& level_zero) {
        run_kernel(level_zero, exercise, result_file);
    });
    SelfTestRun run{
        .kernel = exercise.kernel.name, .cure = std::string(title), .failure = probe.failure()};
    const Job job = merge_logs(probe.logs(), {.with_timelines = true});
    if (job.kernels.empty() || !run.failure.empty()) return run;
    run.row = job.kernels.front();
    if (!job.devices.empty()) run.device = job.devices.front();
    run.build = run.row->launched_build();
    run.not_applied = why_not_applied(*run.row, recipe);
    if (job.simulated) return run;

    compare_results(result_file, exercise.expected, run);
    std::size_t launches = 0;
    for (const log::Span& span : job.timelines.at(0).spans) {
        if (span.kind == "launch" && ++launches > warm_up_launches && span.duration_ns)
            run.times_ns.push_back(static_cast<double>(*span.duration_ns));
    }
    return run;
}

void run_cures(const Exercise& exercise, std::span<const Cure* const> cures,
               const Probe::Plan& base, std::vector<SelfTestRun>& runs) {
    const SelfTestRun uncured = runs.emplace_back(run_one("none", {}, base, exercise));
    if (!uncured.row) return;
    for (const Cure* cure : cures) {
        const auto step = cure->self_test(uncured.row->record.before, info_of(uncured.device));
        const auto* const why_needless = std::get_if<std::string>(&step);
        runs.push_back(why_needless
                           ? SelfTestRun{.kernel = uncured.kernel,
                                         .cure = std::string(cure->title),
                                         .not_applied = *why_needless}
                           : run_one(cure->title, {{std::get<Step>(step)}}, base, exercise));
    }
}

}  // namespace

std::vector<SelfTestRun> run_self_test(const Probe::Plan& base) {
    std::vector<SelfTestRun> runs;
    run_cures(exercise_of(stirring_kernel(), 64, 61), all_cures(), base, runs);
    if (!runs.front().row) return runs;
    const std::array more_registers{register_recipe(large_registers).steps.at(0).cure};
    // With this many inputs the lanes of a thread wait for different lines of memory.
    run_cures(exercise_of(gathering_kernel(), 256, 2039), more_registers, base, runs);
    return runs;
}

}  // namespace zeshim::cli
