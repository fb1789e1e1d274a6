#include "cli/commands/doctor.hpp"

#include <fmt/core.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#include "analysis/merge.hpp"
#include "analysis/races.hpp"
#include "base/disk_cache.hpp"
#include "base/shared_cache.hpp"
#include "cli/command.hpp"
#include "cli/commands/config.hpp"
#include "cli/commands/doctor/self_test.hpp"
#include "cli/commands/doctor/test_kernels.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/installation.hpp"
#include "engine/worker.hpp"
#include "policies/choice/rank_test.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

// Prints as it goes, so that a driver that hangs leaves the earlier lines to read.
class Diagnosis {
public:
    static void fact(std::string_view topic, const std::string& line) {
        print(fmt::format("{:<11}{}\n", topic, printable(line)));
    }

    void problem(std::string_view topic, const std::vector<std::string>& lines,
                 const std::string& remedy) {
        ++problems_;
        fact(topic, "PROBLEM: " + lines.at(0));
        for (const std::string& line : std::span(lines).subspan(1)) fact("", line);
        fact("", "-> " + remedy);
    }

    int conclude() const {
        print(problems_ == 0 ? "\nNo problem found.\n"
                             : fmt::format("\n{} found.\n", counted(problems_, "problem")));
        return problems_ == 0 ? exit_success : exit_violation;
    }

private:
    std::uint64_t problems_ = 0;
};

bool examine_library(Diagnosis& diagnosis) {
    try {
        Diagnosis::fact("zeshim", fmt::format("{}, {}", ZESHIM_VERSION, find_library()));
    } catch (const CommandError& error) {
        diagnosis.problem("zeshim", {error.what()}, "Install bin/ and lib/ together.");
        return false;
    }
    if (environment::disabled()) {
        diagnosis.problem("", {"ZESHIM_DISABLE is set, so the library does nothing"}, "Unset it.");
    }
    return true;
}

void describe_config(const Config& config, const ConfigSources& sources) {
    std::vector<std::string> files{sources.site_file, sources.user_file, sources.file};
    std::erase_if(files,
                  [](const std::string& file) { return file.empty() || file == "/dev/null"; });
    const Explanation explanation = config.explain({});
    const std::size_t rules = explanation.rules.size();
    Diagnosis::fact("Config", (files.empty() ? "no file" : joined(files, ", ")) +
                                  (rules == 0 ? "" : "; " + counted(rules, "rule")));
    const Explanation defaults = Config().explain({});
    for (std::size_t i = 0; i < explanation.settings.size(); ++i) {
        const Explanation::Setting& setting = explanation.settings[i];
        if (setting.value == defaults.settings[i].value) continue;
        Diagnosis::fact("",
                        fmt::format("{} = {} ({})", setting.key, setting.value, setting.origin));
    }
}

// Leaves a valid configuration in the environment: the user's, or else the defaults.
Settings examine_config(Diagnosis& diagnosis, const ConfigFlags& flags) {
    try {
        const Config config = apply(flags);
        require_replacements(config);
        describe_config(config, sources_for(flags));
        return config.resolve({}).settings;
    } catch (const ConfigError& error) {
        diagnosis.problem("Config", {error.what()},
                          "Correct it. What follows holds for the default configuration.");
    }
    ::unsetenv("ZESHIM_SET");
    for (const char* name : {"ZESHIM_SITE_CONFIG", "XDG_CONFIG_HOME", "ZESHIM_CONFIG"}) {
        set_variable(name, "/dev/null");
    }
    return {};
}

void examine_logs(Diagnosis& diagnosis, const Settings& settings) {
    const std::string folder = environment::log_dir();
    if (!settings.log.enabled) return Diagnosis::fact("Logs", "off");
    const auto why = why_not_writable(folder);
    if (!why) return Diagnosis::fact("Logs", folder);
    diagnosis.problem("Logs", {*why}, "Set ZESHIM_LOG_DIR to a folder that you can write to.");
}

void examine_cache(Diagnosis& diagnosis, const Settings& settings) {
    const std::string folder = environment::cache_dir();
    if (!settings.cache.enabled) return Diagnosis::fact("Cache", "off");
    std::optional<std::string> why = why_not_writable(folder);
    try {
        if (!why) DiskCache(folder, 0).usage();
    } catch (const std::system_error& error) {
        why = error.what();
    }
    if (!why) return Diagnosis::fact("Cache", folder);
    diagnosis.problem("Cache", {*why},
                      "Set ZESHIM_CACHE_DIR to a folder that only you can write to.");
}

void examine_shared_caches(Diagnosis& diagnosis, const Settings& settings) {
    for (const std::string& dir : settings.cache.shared) {
        const SharedCache cache(dir);
        std::vector<std::string> causes;
        for (const SharedCache::Trouble& trouble : cache.troubles())
            causes.push_back(trouble.detail);
        if (causes.empty()) {
            Diagnosis::fact("Shared", dir);
        } else {
            diagnosis.problem(
                "Shared", causes,
                "Its owner can mend it with chmod go-w, or with zeshim prepare --cache.");
        }
    }
}

std::vector<std::string> render_nodes() {
    glob_t found{};
    const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, ::globfree);
    if (::glob("/dev/dri/renderD*", 0, nullptr, &found) != 0) return {};
    return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

std::string remedy_for_no_gpu() {
    for (const char* name : {"ZE_ENABLE_ALT_DRIVERS", "ZE_AFFINITY_MASK"}) {
        if (const auto value = environment::variable(name)) {
            return fmt::format("{}={} may hide the GPU: try without it.", name, *value);
        }
    }
    const std::vector<std::string> nodes = render_nodes();
    if (nodes.empty()) {
        return "/dev/dri has no GPU: use a GPU node, or pass that folder into the container. "
               "`inspect --device` and `run --simulate` need none.";
    }
    for (const std::string& node : nodes) {
        if (::access(node.c_str(), R_OK | W_OK) == 0) continue;
        return fmt::format("You may not use {}: join its group, usually render, and log in again.",
                           node);
    }
    return "The driver knows none of this machine's GPUs: update it, and the kernel.";
}

void describe_large_grf(Diagnosis& diagnosis, const log::Device& device,
                        const log::Kernel& kernel) {
    if (kernel.after.registers == large_registers) {
        Diagnosis::fact(
            "Large GRF",
            fmt::format("works: a test kernel was built with {} registers{}", large_registers,
                        kernel.spill_rounded ? "; this driver rounds spills up" : ""));
    } else if (kernel.reason == "size_unsupported" || device.register_sizes.empty()) {
        Diagnosis::fact("Large GRF", "not on this device; the other cures still apply");
    } else {
        diagnosis.problem("Large GRF", {kernel.detail},
                          "Unset any IGC_ variable that fixes the size, or update the compiler.");
    }
}

void describe_launch_path(const log::LaunchPath& path) {
    Diagnosis::fact("Launches", fmt::format("with arguments: {} ({})", path.path, path.detail));
}

void describe_worker(Diagnosis& diagnosis, const Job& job) {
    for (const CountedNote& counted_note : job.notes) {
        if (counted_note.note.reason != "no_worker") continue;
        return diagnosis.problem(
            "Builds", {counted_note.note.detail},
            "Unset ZESHIM_WORKER, and see that the dynamic linker can run libzeshim.so.");
    }
    const bool has_built = std::ranges::any_of(
        job.kernels, [](const KernelRow& row) { return row.record.built_by.has_value(); });
    Diagnosis::fact("Builds",
                    fmt::format("in a worker process, {}{}", engine::worker_path(find_library()),
                                has_built ? "" : " (not tried)"));
}

void describe_reading(const Job& job) {
    const auto is_read = [](const KernelRow& row) {
        return row.record.before.instructions.has_value();
    };
    if (std::ranges::all_of(job.kernels, is_read)) {
        return Diagnosis::fact("Code", "read through the compiler's libiga; spill traffic decides");
    }
    for (const auto& [note, count] : job.notes) {
        if (note.reason == "code_unread") return Diagnosis::fact("Code", note.detail);
    }
    Diagnosis::fact(
        "Code",
        "not read, for want of a worker or of libiga64 beside the compiler; bytes spilled decide");
}

void describe_devices(Diagnosis& diagnosis, const Job& job, std::uint32_t gpus) {
    for (const log::Device& device : job.devices) {
        Diagnosis::fact("Device", device_text(device) + (job.simulated ? ", simulated" : ""));
        for (const KernelRow& row : job.kernels) {
            if (job.device_of(row) == &device) describe_large_grf(diagnosis, device, row.record);
        }
    }
    if (gpus > job.devices.size()) Diagnosis::fact("GPUs", fmt::format("{} in all", gpus));
    if (!job.kernels.empty()) {
        describe_worker(diagnosis, job);
        describe_reading(job);
    }
    std::ranges::for_each(job.launch_paths, describe_launch_path);
}

// The shim's own log of this tells what it would do for an application.
void exercise(LevelZero& level_zero) {
    for (const LevelZero::Gpu& gpu : level_zero.gpus()) {
        const auto module = level_zero.create_module(gpu, empty_kernel());
        const auto kernel = level_zero.create_kernel(module.get(), empty_kernel_name);
        level_zero.append_launch_with_arguments(gpu, kernel.get());
    }
}

// Returns whether it works.
bool examine_driver(Diagnosis& diagnosis, const Probe::Plan& plan) {
    const Probe probe(plan, exercise);
    const Trace& trace = probe.trace();
    const std::vector<std::string> failure = probe.failure();
    if (trace.loader.get().empty()) {
        diagnosis.problem("Loader", failure,
                          fmt::format("Install the Level Zero loader (libze1 or level-zero), or "
                                      "add its folder to LD_LIBRARY_PATH; {}.",
                                      way_to_a_driver));
        return false;
    }
    Diagnosis::fact("Loader", trace.loader.get());
    const std::string driver =
        environment::variable("ZE_ENABLE_ALT_DRIVERS").value_or(trace.driver.get());
    if (!driver.empty()) Diagnosis::fact("Driver", driver);
    describe_devices(diagnosis, merge_logs(probe.logs()), trace.gpus);

    if (failure.empty()) {
        if (const auto cause = why_outdated(plan)) {
            diagnosis.problem("Compiler", {*cause},
                              "Update Intel's compute runtime and its compiler together.");
        }
        return true;
    }
    if (probe.lacks_device()) {
        diagnosis.problem(
            "Device", failure,
            fmt::format("Update the driver, or name an older device; {}.", way_to_a_driver));
    } else if (trace.gpus > 0 || probe.crashed()) {
        diagnosis.problem("Driver", failure,
                          "Install the loader, driver and compiler of one release; if it stays, "
                          "look for GPU errors in dmesg.");
    } else if (driver.empty()) {
        diagnosis.problem(
            "Driver", {"libze_intel_gpu.so.1 cannot be loaded"},
            fmt::format(
                "Install Intel's compute runtime (libze-intel-gpu1 or intel-opencl-icd); {}.",
                way_to_a_driver));
    } else {
        diagnosis.problem("Device", failure, remedy_for_no_gpu());
    }
    return false;
}

std::string self_test_table(const std::vector<SelfTestRun>& runs) {
    constexpr auto right = Table::Align::right;
    Table table({{"KERNEL"},
                 {"CURE"},
                 {"BUILD"},
                 {"REGISTERS", right},
                 {"SIMD", right},
                 {"SPILL", right},
                 {"RESULTS"},
                 {"TIME", right},
                 {"RANGE", right},
                 {"RATIO", right}});
    for (const SelfTestRun& run : runs) {
        if (!run.row || !run.not_applied.empty()) continue;
        const SelfTestRun& first = *std::ranges::find(runs, run.kernel, &SelfTestRun::kernel);
        const std::vector<double>& uncured = first.times_ns;
        const Figures& figures = run.row->launched();
        const char* const results = run.wrong_results > 0 ? "WRONG" : "correct";
        const bool has_ratio = !run.times_ns.empty() && !uncured.empty();
        table.add(
            {&run == &first ? run.kernel : "", run.cure, run.build, figure_text(figures.registers),
             figure_text(figures.simd), spill_text(figures, run.row->record.spill_rounded),
             run.results > 0 ? results : "", median_text(run.times_ns), range_text(run.times_ns),
             has_ratio ? fmt::format("{:.2f}", median(run.times_ns) / median(uncured)) : ""});
    }
    return table.render("  ");
}

void self_test(Diagnosis& diagnosis, const Probe::Plan& plan) {
    const std::vector<SelfTestRun> runs = run_self_test(plan);
    if (const SelfTestRun& first = runs.front(); first.row) {
        Diagnosis::fact(
            "Self-test",
            first.results == 0
                ? "simulated: the builds are real, but no kernel executed, so this says "
                  "nothing of results or time"
                : fmt::format("two kernels on the first GPU; {} results each, against the host's",
                              with_commas(first.results)));
        print(fmt::format("\n{}\n", self_test_table(runs)));
        if (first.results > 0)
            Diagnosis::fact(
                "", "with half the threads, computing should take less time and gathering more");
    }
    const std::string remedy = "Report this, with all of this output.";
    for (const SelfTestRun& run : runs) {
        const std::string topic = fmt::format("{}, cure \"{}\": ", run.kernel, run.cure);
        if (!run.row && run.not_applied.empty()) {
            std::vector<std::string> lines = run.failure;
            if (lines.empty()) lines.emplace_back("the log has no kernel");
            lines.front().insert(0, topic);
            diagnosis.problem("Self-test", lines, remedy);
        } else if (run.wrong_results > 0) {
            diagnosis.problem("Self-test", {topic + counted(run.wrong_results, "wrong result")},
                              remedy);
        } else if (!run.not_applied.empty()) {
            Diagnosis::fact("", fmt::format("{}not tested, as {}", topic, run.not_applied));
        } else if (run.results > 0 && run.times_ns.empty()) {
            diagnosis.problem("Self-test", {topic + "the driver gave no device time"}, remedy);
        }
    }
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
    Probe::Plan plan{
        .assignments = {fmt::format("registers.force={}", large_registers), "registers.forbid=[]",
                        "build.add_options=[]", "dump.enabled=false"},
        .timeout_seconds = options.timeout_seconds};
    if (!options.simulate.empty()) plan.device = simulated_device(options.simulate);
    use_named_driver(options.driver, plan.device.has_value());
    if (plan.device) move_to_spare_driver(plan, Input::unread);

    Diagnosis diagnosis;
    const bool has_library = examine_library(diagnosis);
    const Settings settings = examine_config(diagnosis, options.config);
    examine_logs(diagnosis, settings);
    examine_cache(diagnosis, settings);
    examine_shared_caches(diagnosis, settings);
    const bool has_gpu = has_library && examine_driver(diagnosis, plan);
    if (options.self_test && has_gpu) {
        self_test(diagnosis, plan);
    } else if (options.self_test) {
        Diagnosis::fact("Self-test", "not run, for want of a working GPU; nothing has been shown");
    }
    return diagnosis.conclude();
}

}  // namespace zeshim::cli
