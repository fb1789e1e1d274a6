// CLI11 is slow to compile, so no other source file includes it.
#include "cli/grammar.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>
#include <memory>

#include "cli/command.hpp"
#include "cli/commands/cache.hpp"
#include "cli/commands/check.hpp"
#include "cli/commands/config.hpp"
#include "cli/commands/diff.hpp"
#include "cli/commands/doctor.hpp"
#include "cli/commands/explain.hpp"
#include "cli/commands/inspect.hpp"
#include "cli/commands/prepare.hpp"
#include "cli/commands/report.hpp"
#include "cli/commands/run.hpp"
#include "cli/commands/tune.hpp"
#include "cli/manual/cli11_syntax.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/simulation.hpp"

namespace zeshim::cli {
namespace {

// The chosen command, bound to its options.
using Action = std::function<int()>;

using manual::files;
using manual::remark;
using manual::suggests;
using manual::Words;

// Makes `run` the action when `command` is chosen, and returns the options to be filled.
template <typename Options>
Options& bind_command(CLI::App& command, Action& action, int (*run)(const Options&)) {
    auto options = std::make_shared<Options>();
    command.callback(
        [&action, options, run] { action = [options, run] { return run(*options); }; });
    return *options;
}

// The same for a command that ends in `[--] APP...`. `tail` is what follows "--", with the "--".
template <typename Options>
Options& bind_launcher(CLI::App& command, Action& action, const Words& tail,
                       int (*run)(const Options&)) {
    auto options = std::make_shared<Options>();
    command.prefix_command();
    command.callback([&command, &action, &tail, options, run] {
        Words& words = options->application = command.remaining();
        if (!words.empty() && words.front().starts_with('-')) throw CLI::ExtrasError({words[0]});
        const bool skips_dashes = words.empty() && !tail.empty();
        words.insert(words.end(), tail.begin() + (skips_dashes ? 1 : 0), tail.end());
        if (words.empty()) throw CLI::RequiredError("A program after --");
        action = [options, run] { return run(*options); };
    });
    return *options;
}

template <typename Value>
CLI::Option* add_value(CLI::App& command, const char* name, Value& value, const char* kind,
                       const char* help) {
    return command.add_option(name, value, help)->type_name(kind);
}

// One value each time that it is given, so that it swallows no path.
CLI::Option* add_repeatable(CLI::App& command, const char* name, Words& values, const char* kind,
                            const char* help) {
    return add_value(command, name, values, kind, help)->allow_extra_args(false);
}

void limit_to(const Words& choices, CLI::Option* option) {
    option->type_name(joined(choices, "|"))
        ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
}

CLI::Validator between(double least, double most) {
    const auto complaint = [least, most](const std::string& typed) {
        double value = 0;
        const bool fits =
            CLI::detail::lexical_cast(typed, value) && value >= least && value <= most;
        return fits ? ""
                    : fmt::format("expected a number from {} to {}, not {}", least, most, typed);
    };
    return {complaint, ""};
}

void add_config_flags(CLI::App& command, ConfigFlags& flags) {
    add_value(command, "--config", flags.file, "FILE",
              "A configuration file or a preset's name, over the site's and yours")
        ->check(files("*.toml"));
    add_repeatable(command, "--set", flags.assignments, "KEY=VALUE", "A setting, over all files");
}

void add_observe_flag(CLI::App& command, ConfigFlags& flags) {
    command.add_flag("--observe", flags.observe, "Decide and log, but change no launch");
}

void add_driver_flag(CLI::App& command, std::string& dir) {
    add_value(command, "--driver", dir, "DIR", "Use the driver that is unpacked in this folder")
        ->check(remark("It may have a C library of its own"));
}

void add_simulate_flag(CLI::App& command, std::string& device, const char* help) {
    add_value(command, "--simulate", device, "DEVICE", help)
        ->check(suggests(simulated_families()))
        ->check(remark("Intel's driver then compiles for one of " +
                       joined(simulated_families(), ", ")));
}

void add_log_input(CLI::App& command, LogInput& input,
                   const char* help = "Log files and folders (default: the newest run)") {
    add_value(command, "PATH", input.paths, "", help)->check(files());
    add_value(command, "--run", input.run, "RUN", "Only this run: an id, latest or previous")
        ->check(suggests({"latest", "previous"}));
    add_repeatable(command, "--rank", input.ranks, "LIST", "Only these ranks, such as 0-3,7");
    add_value(command, "--app", input.app, "GLOB", "Only programs or Python scripts of this name");
}

void add_kernel_filter(CLI::App& command, KernelFilter& filter) {
    const CLI::Validator either_name = remark("The name may be short, demangled or mangled");
    add_repeatable(command, "--kernel", filter.kernels, "GLOB", "Only kernels of this name")
        ->check(either_name);
    add_repeatable(command, "--exclude", filter.excluded, "GLOB", "No kernels of this name")
        ->check(either_name);
}

void add_device_filter(CLI::App& command, KernelFilter& filter) {
    add_repeatable(command, "--device", filter.devices, "GLOB", "Only this family, name or PCI id")
        ->delimiter(',')
        ->check(suggests(simulated_families()));
}

void add_report_style(CLI::App& command, ReportStyle& style, const Words& formats) {
    add_kernel_filter(command, style.filter);
    limit_to({"healthy", "rebuilt", "unused", "kept", "skipped"},
             add_repeatable(command, "--decision", style.filter.decisions, "", "Only this decision")
                 ->delimiter(','));
    add_value(command, "--min-spill", style.filter.min_spill, "BYTES",
              "Only kernels that spilled this much")
        ->check(remark("The kernel's own build counts, not a rebuilt one"));
    command.add_flag("--still-spilling", style.filter.still_spilling,
                     "Only kernels that still spill");
    limit_to(sort_keys(), command.add_option("--sort", style.sort,
                                             "The order (default: impact, spill times launches)"));
    add_value(command, "--top", style.top, "N",
              "Only the first N rows; 0 is all (a table's default: 20)");
    limit_to(formats,
             command.add_option("--format", style.format,
                                "The format (default: by the ending of --output, else table)"));
    command.add_flag("--wide", style.wide, "All rows and columns, whole names, each build tried");
    add_value(command, "-o,--output", style.output, "FILE", "Write to this file");
}

void add_build_flags(CLI::App& command, FileInput& input) {
    add_value(command, "--build-options", input.build_options, "OPTIONS",
              "The application's compiler options");
    add_driver_flag(command, input.driver);
    add_config_flags(command, input.config);
}

// For a command that compares or judges, whatever its input is.
void add_findings_flags(CLI::App& command, FindingsRequest& request) {
    add_kernel_filter(command, request.filter);
    add_device_filter(command, request.filter);
    command.add_flag("--as-built", request.as_built,
                     "Judge the program's own builds, and not zeshim's");
    add_build_flags(command, request.files);
}

void add_run(CLI::App& app, Action& action, const Words& tail) {
    CLI::App& command = *app.add_subcommand("run", "Run a program under zeshim: run -- APP...");
    RunOptions& options = bind_launcher(command, action, tail, run_application);
    add_config_flags(command, options.config);
    add_observe_flag(command, options.config);
    command.add_flag("--pressure", options.config.pressure,
                     "Log live registers too, of every kernel");
    add_value(command, "--log-dir", options.log_dir, "DIR", "The folder for the logs");
    add_simulate_flag(command, options.simulate,
                      "Use the driver's no-GPU mode, such as bmg; kernels do not execute");
    add_driver_flag(command, options.driver);
    command.add_flag("-q,--quiet", options.quiet, "Print no summary");
}

void add_report(CLI::App& app, Action& action) {
    CLI::App& command = *app.add_subcommand("report", "Show what spills, and what to do about it");
    ReportOptions& options = bind_command(command, action, run_report);
    add_log_input(command, options.input);
    add_device_filter(command, options.style.filter);
    command.add_flag("--launched", options.style.filter.launched,
                     "Only kernels that were launched");
    add_report_style(command, options.style, {"table", "json", "csv", "html", "trace"});
    command.add_flag("--list-runs", options.list_runs, "List the runs instead")
        ->excludes("--format", "--output");
}

void add_diff(CLI::App& app, Action& action) {
    CLI::App& command = *app.add_subcommand("diff", "Compare the kernels of two runs or programs");
    DiffOptions& options = bind_command(command, action, run_diff);
    add_value(command, "BEFORE", options.before, "",
              "Logs, a run, a JSON report, a baseline or a program (default: previous)")
        ->check(files());
    add_value(command, "AFTER", options.after, "", "The same (default: latest)")->check(files());
    add_findings_flags(command, options.request);
    limit_to({"table", "json"},
             command.add_option("--format", options.format, "The format (default: table)"));
    command.add_flag("--wide", options.wide, "Unchanged kernels too, and whole names");
}

void add_check(CLI::App& app, Action& action) {
    CLI::App& command = *app.add_subcommand("check", "Fail if kernels spill too much");
    command.footer("Exit status: 0 pass, 1 violation, 2 error.");
    CheckOptions& options = bind_command(command, action, run_check);
    add_value(command, "--max-spill", options.max_spill, "BYTES",
              "The most that a kernel may spill");
    add_value(command, "--max-loop-accesses", options.max_loop_accesses, "N",
              "The most spill stores and fills inside loops");
    add_value(command, "--max-traffic", options.max_traffic, "BYTES",
              "The most spill traffic for one work-item");
    add_value(command, "--baseline", options.baseline, "PATH",
              "No more than in this baseline, or in whatever else check takes");
    command
        .add_flag("--update-baseline", options.updates_baseline,
                  "Write the present figures to the baseline")
        ->needs("--baseline");
    add_value(command, "--tolerance", options.tolerance, "BYTES",
              "Growth over the baseline that passes")
        ->needs("--baseline");
    limit_to(
        {"spill", "loops", "traffic"},
        command
            .add_option("--by", options.by,
                        "The figure that the baseline and the tolerance are for (default: spill)")
            ->needs("--baseline"));
    command.add_flag("--include-unlaunched", options.include_unlaunched,
                     "Also check kernels that were never launched");
    command.add_flag("--require-complete", options.require_complete,
                     "Fail if the program did, or left kernels of its modules unseen");
    add_value(command, "--max-unseen", options.max_unseen, "N", "Unseen kernels that still pass")
        ->needs("--require-complete");
    add_log_input(command, options.input,
                  "Logs, JSON reports, or whatever inspect takes (default: the newest run)");
    add_findings_flags(command, options.request);
}

void add_files_and_devices(CLI::App& command, FileInput& input, Words& devices, std::string& app) {
    add_value(command, "FILE", input.files, "",
              "Programs, libraries, SPIR-V, OpenCL C, native binaries, caches or dumps")
        ->check(files())
        ->required();
    add_repeatable(command, "--device", devices, "LIST",
                   "Such as pvc,bmg (default: the input's own, or this machine's GPU)")
        ->delimiter(',')
        ->check(suggests(simulated_families()))
        ->check(remark("These devices are simulated; of this machine's GPUs, the first counts"));
    add_value(command, "--app", app, "NAME", "The program's name, for rules that match on it");
}

void add_prepare(CLI::App& app, Action& action) {
    CLI::App& command = *app.add_subcommand(
        "prepare", "Fill a cache with the cures for files, with no GPU and no run");
    PrepareOptions& options = bind_command(command, action, run_prepare);
    add_files_and_devices(command, options.input, options.devices, options.app);
    add_repeatable(command, "--kernel", options.kernels, "GLOB", "Only kernels of this name");
    add_value(command, "--cache", options.cache, "DIR", "Fill this shared cache, and not your own");
    add_value(command, "--shard", options.shard, "I/N",
              "Only this one of N equal parts of the work")
        ->check(remark("Count from 0 or from 1"));
    add_value(command, "-j,--jobs", options.jobs, "N", "The cores to use (default: all)");
    add_build_flags(command, options.input);
}

void add_inspect(CLI::App& app, Action& action) {
    CLI::App& command =
        *app.add_subcommand("inspect", "Report on the kernels in files, with no GPU and no run");
    InspectOptions& options = bind_command(command, action, run_inspect);
    add_files_and_devices(command, options.input, options.devices, options.app);
    command.add_flag("--as-built", options.as_built,
                     "Only list the spills: try no cure, and read no machine code");
    add_build_flags(command, options.input);
    add_report_style(command, options.style, {"table", "json", "csv", "html"});
}

void add_explain(CLI::App& app, Action& action) {
    CLI::App& command =
        *app.add_subcommand("explain", "Show where one kernel spills, before and after");
    ExplainOptions& options = bind_command(command, action, run_explain);
    add_value(command, "KERNEL", options.kernel, "",
              "Its name, an unambiguous part of that, a hash or a glob")
        ->required();
    add_log_input(command, options.logs,
                  "Logs, or whatever inspect takes (default: the newest run)");
    add_device_filter(command, options.filter);
    add_build_flags(command, options.files);
    command.add_flag("--listing", options.listing, "Each instruction too, with its live registers");
    command.add_flag("--as-built", options.as_built,
                     "Build nothing more to name arrays or to try further cures");
    add_value(command, "--top", options.top, "N",
              "Only the first N loops and lines; 0 is all (default: 10)");
    limit_to({"table", "json", "html"},
             command.add_option("--format", options.format,
                                "The format (default: by the ending of --output, else table)"));
    add_value(command, "-o,--output", options.output, "FILE", "Write to this file");
}

void add_tune(CLI::App& app, Action& action, const Words& tail) {
    CLI::App& command =
        *app.add_subcommand("tune", "Race the builds and write rules for the wins: tune -- APP...");
    command.footer("Exit status: 0 rules written or nothing spills, 1 no build won, 2 error.");
    TuneOptions& options = bind_launcher(command, action, tail, run_tune);
    add_value(command, "--repeat", options.repeats, "N",
              "Runs to time the whole program (default: 7)")
        ->check(between(min_repeats, max_repeats))
        ->check(remark(fmt::format("From {} to {}", min_repeats, max_repeats)));
    add_value(command, "--min-gain", options.min_gain_percent, "PERCENT",
              "The least gain that counts (default: 2)")
        ->check(between(0, 100));
    add_value(command, "-o,--output", options.output, "FILE",
              "The rules (default: zeshim-tuned.toml)");
    add_value(command, "--log-dir", options.log_dir, "DIR",
              "Keep the logs here; all nodes must share it")
        ->check(remark("Each run's logs and output go to a new folder in it"));
    add_config_flags(command, options.config);
}

void add_doctor(CLI::App& app, Action& action) {
    CLI::App& command =
        *app.add_subcommand("doctor", "Examine the drivers, GPUs and configuration");
    command.footer("Exit status: 0 healthy, 1 a problem was found, 2 error.");
    DoctorOptions& options = bind_command(command, action, run_doctor);
    add_config_flags(command, options.config);
    add_simulate_flag(command, options.simulate, "Examine the driver's no-GPU mode, such as bmg");
    add_driver_flag(command, options.driver);
    command.add_flag("--self-test", options.self_test,
                     "Run built-in kernels without and with each cure");
    add_value(command, "--timeout", options.timeout_seconds, "SECONDS",
              "For the driver; 0 is none (default: 60)")
        ->check(remark("This is how long the driver may take"));
}

void add_config_explain(CLI::App& parent, Action& action) {
    CLI::App& command = *parent.add_subcommand("explain", "Say which rules hit a kernel, and why");
    ConfigExplainOptions& options = bind_command(command, action, run_config_explain);
    add_value(command, "KERNEL", options.kernel, "", "Its name, mangled or demangled")->required();
    add_value(command, "--app", options.app, "NAME", "The program's name");
    add_value(command, "--device", options.device, "DEVICE", "A family, name or PCI id")
        ->check(suggests(simulated_families()));
    add_value(command, "--driver", options.driver, "VERSION", "The driver's version");
    add_value(command, "--module", options.module, "HASH", "The module's hash");
    add_config_flags(command, options.config);
    add_observe_flag(command, options.config);
}

void add_config(CLI::App& app, Action& action) {
    CLI::App& parent = *app.add_subcommand("config", "Check, show or explain the configuration");
    parent.require_subcommand(1);

    CLI::App& check = *parent.add_subcommand("check", "Validate configuration files");
    add_value(check, "FILE", bind_command(check, action, run_config_check).files, "",
              "The files (default: the layers in force)")
        ->check(files("*.toml"));

    CLI::App& show = *parent.add_subcommand("show", "Print each value in force, with its origin");
    ConfigFlags& flags = bind_command(show, action, run_config_show).config;
    add_config_flags(show, flags);
    add_observe_flag(show, flags);

    add_config_explain(parent, action);
}

void add_cache(CLI::App& app, Action& action) {
    CLI::App& command = *app.add_subcommand("cache", "Show or clear the cache of rebuilt kernels");
    CacheOptions& options = bind_command(command, action, run_cache);
    limit_to({"show", "clear"},
             command.add_option("ACTION", options.action, "What to do (default: show)"));
    add_value(command, "--cache", options.cache, "DIR", "This shared cache, and not your own");
    add_config_flags(command, options.config);
}

// An empty value is an unset shell variable, and CLI11 would read 0100 as octal.
void guard_values(CLI::App& command) {
    for (CLI::Option* option : command.get_options()) {
        const std::string kind = option->get_type_name();
        if (option->get_expected_min() == 0 || kind == "OPTIONS") continue;
        const bool is_count = kind == "BYTES" || kind == "N" || kind == "SECONDS";
        const auto guard = [is_count](std::string& value) {
            if (value.empty()) return "the value is empty";
            if (is_count) value.erase(0, std::min(value.find_first_not_of('0'), value.size() - 1));
            return "";
        };
        option->transform(CLI::Validator(guard, ""));
    }
    for (CLI::App* inner : command.get_subcommands({})) guard_values(*inner);
}

// CLI11 would act on an application's words, such as "[a,b]", so it never sees them.
Words take_application(CLI::App& app, Words& words) {
    const auto launches = [&](const CLI::App* command) {
        return command->get_prefix_command() && command->check_name(words.front());
    };
    if (words.empty() || app.get_subcommands(launches).empty()) return {};
    const auto dashes = std::ranges::find(words, "--");
    Words tail(dashes, words.end());
    words.erase(dashes, words.end());
    return tail;
}

// CLI11 reads "--flag=" as "--flag", and takes the next word for its value. This makes it two
// words, up to where the application's begin.
Words with_empty_values(const CLI::App& app, const Words& words) {
    Words result;
    const CLI::App* command = &app;
    const auto takes_value = [&](const std::string& flag) {
        const CLI::Option* option = command->get_option_no_throw(flag);
        return option != nullptr && option->get_expected_min() > 0;
    };
    auto word = words.begin();
    for (; word != words.end() && *word != "--"; ++word) {
        const bool is_flag = word->starts_with('-');
        if (!is_flag && command->get_prefix_command()) break;
        const std::string before_last = word->substr(0, word->size() - 1);
        if (word->starts_with("--") && word->ends_with('=') && takes_value(before_last)) {
            result.insert(result.end(), {before_last, ""});
            continue;
        }
        result.push_back(*word);
        if (is_flag && takes_value(*word) && word + 1 != words.end()) {
            result.push_back(*++word);
            continue;
        }
        const auto named = [&](const CLI::App* inner) { return inner->check_name(*word); };
        if (const auto inner = command->get_subcommands(named); !inner.empty()) command = inner[0];
    }
    result.insert(result.end(), word, words.end());
    return result;
}

std::string mistake_text(const CLI::App* app, const CLI::Error& error) {
    std::string command = "zeshim";
    while (!app->get_subcommands().empty()) {
        app = app->get_subcommands().front();
        command += ' ' + app->get_name();
    }
    Words choices;
    for (const CLI::App* choice : app->get_subcommands({})) choices.push_back(choice->get_name());
    const std::string cause =
        choices.empty() ? error.what() : "expected one of " + joined(choices, ", ");
    return fmt::format("zeshim: {}\n`{} --help` says more.\n", printable(cause), command);
}

void add_commands(CLI::App& app, Action& action, const Words& tail) {
    app.name("zeshim");
    app.description("Finds and cures register spills in unmodified Level Zero programs.");
    app.set_version_flag("--version", "zeshim " ZESHIM_VERSION);
    app.require_subcommand(1);
    app.failure_message(mistake_text);
    add_run(app, action, tail);
    add_report(app, action);
    add_explain(app, action);
    add_diff(app, action);
    add_check(app, action);
    add_inspect(app, action);
    add_prepare(app, action);
    add_tune(app, action, tail);
    add_doctor(app, action);
    add_config(app, action);
    add_cache(app, action);
    guard_values(app);
}

}  // namespace

int parse_and_run(Words words) {
    CLI::App app;
    Action action;
    Words tail;
    add_commands(app, action, tail);
    tail = take_application(app, words);
    words = with_empty_values(app, words);
    try {
        app.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? exit_success : exit_error;
    }
    return action();
}

manual::Command command_syntax() {
    CLI::App app;
    Action action;
    const Words tail;
    add_commands(app, action, tail);
    return manual::syntax_of(app);
}

}  // namespace zeshim::cli
