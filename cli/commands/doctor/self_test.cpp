#include "cli/commands/doctor/self_test.hpp"

#include <fmt/core.h>

#include <cstring>

#include "analysis/merge.hpp"
#include "base/file.hpp"
#include "cli/commands/doctor/test_kernels.hpp"
#include "cli/config_flags.hpp"
#include "cli/output/terminal.hpp"
#include "policies/cure.hpp"

namespace zeshim::cli {
namespace {

constexpr LevelZero::Launches stirring{.group_items = 32, .number = 64, .times = 12};
constexpr std::size_t warm_up_launches = 3;
// A prime, so that no two work-items of a group start alike, nor the same two of neighbouring
// groups.
constexpr std::uint32_t different_inputs = 61;

struct Treatment {
    const char* name;
    std::vector<std::string> assignments;
    // zeshim keeps such a build only where it spills less, so here the compiler is told directly.
    std::string finalizer_cure;
    std::string why_needless;
};

// Each alone, for a kernel that the compiler builds so.
std::vector<Treatment> cures_for(const Figures& own, const log::Device& device) {
    std::vector<std::string> other_sizes;
    for (std::uint32_t size = own.registers.value_or(default_registers) + 32; size <= 512;
         size += 32)
        other_sizes.push_back(std::to_string(size));
    const bool is_large = own.registers >= large_registers;
    const bool is_narrow = !device.simd_widths.empty() && own.simd == device.simd_widths.front();
    return {{"large GRF",
             {"registers.force=256"},
             "",
             is_large ? "the compiler has already chosen it" : ""},
            {"other spill cost", {}, "spillcost"},
            {"schedule for pressure", {}, "sched"},
            {"narrow SIMD",
             {"large_grf.enabled=true", "large_grf.narrow_simd=true",
              fmt::format("registers.forbid=[{}]", joined(other_sizes, ","))},
             "",
             is_narrow ? "the compiler has already chosen the narrowest width" : ""},
            {"private arrays to local memory", {"private_to_slm.enabled=true"}}};
}

Probe::Plan plan_for(const Treatment& treatment, Probe::Plan plan) {
    plan.assignments = {"mode=enforce",
                        "rebuild.select=static",
                        "rebuild.min_occupancy=0",
                        fmt::format("max_group_size={}", stirring.group_items),
                        "large_grf.enabled=false",
                        "large_grf.spill_threshold=0",
                        "large_grf.other_spill_cost=false",
                        "large_grf.schedule_for_pressure=false",
                        "large_grf.narrow_simd=false",
                        "registers.force=0",
                        "registers.forbid=[]",
                        "private_to_slm.enabled=false",
                        "private_to_slm.budget_bytes=0",
                        "build.add_options=[]",
                        "dump.enabled=false",
                        "trace.launches=true",
                        "trace.max_size_mb=16"};
    plan.assignments.insert(plan.assignments.end(), treatment.assignments.begin(),
                            treatment.assignments.end());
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

void run_kernel(LevelZero& level_zero, const Treatment& treatment, const std::string& result_file) {
    if (!treatment.finalizer_cure.empty()) {
        const std::string variable(cure_of({treatment.finalizer_cure}).variable());
        const std::size_t equals = variable.find('=');
        set_variable(variable.substr(0, equals).c_str(), variable.substr(equals + 1));
    }
    const std::vector<LevelZero::Gpu> gpus = level_zero.gpus();
    const LevelZero::Gpu& gpu = gpus.front();
    // Under one name, an older driver's cache would give the same build whatever the variables.
    const std::string name = "self_test" + treatment.finalizer_cure;
    const auto module = level_zero.create_module(gpu, stirring_kernel(name));
    const auto kernel = level_zero.create_kernel(module.get(), name);
    std::vector<std::uint32_t> data(level_zero.work_items_to_fill(gpu));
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

std::string why_not_applied(const KernelRow& row, const Treatment& treatment) {
    if (treatment.assignments.empty() || row.rebuilt_launches() > 0) return {};
    if (row.is_rebuilt()) return "its launches ran the original";
    return row.candidates.empty() ? row.record.detail : row.candidates.back().detail;
}

SelfTestRun run_one(const Treatment& treatment, const Probe::Plan& base,
                    std::span<const std::uint32_t> expected) {
    const TempFolder folder;
    const std::string result_file = folder.path() + "/results";
    const Probe probe(plan_for(treatment, base), [&](LevelZero& level_zero) {
        run_kernel(level_zero, treatment, result_file);
    });
    SelfTestRun run{.cure = treatment.name, .failure = probe.failure()};
    const Job job = merge_logs(probe.logs(), {.with_timelines = true});
    if (job.kernels.empty() || !run.failure.empty()) return run;
    run.row = job.kernels.front();
    if (!job.devices.empty()) run.device = job.devices.front();
    run.build =
        treatment.finalizer_cure.empty() ? run.row->launched_build() : treatment.finalizer_cure;
    run.not_applied = why_not_applied(*run.row, treatment);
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
    std::vector<SelfTestRun> runs{run_one({"none"}, base, expected)};
    if (!runs.front().row) return runs;
    for (const Treatment& cure : cures_for(runs.front().row->record.before, runs.front().device)) {
        runs.push_back(cure.why_needless.empty()
                           ? run_one(cure, base, expected)
                           : SelfTestRun{.cure = cure.name, .not_applied = cure.why_needless});
    }
    return runs;
}

}  // namespace zeshim::cli
