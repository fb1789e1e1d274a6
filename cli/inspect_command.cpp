#include "cli/inspect_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/file.hpp"
#include "cli/analysis/merge.hpp"
#include "cli/capture.hpp"
#include "cli/command.hpp"
#include "cli/probe/probe.hpp"
#include "cli/terminal.hpp"
#include "formats/dump.hpp"
#include "formats/native/binary.hpp"
#include "formats/program.hpp"
#include "policies/build_options.hpp"
#include "policies/environment.hpp"

namespace zeshim::cli {
namespace {

using Target = std::optional<SimulatedDevice>;

Dump read_input(const std::string& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) throw_errno("read", path);
    if (S_ISDIR(status.st_mode) || path.ends_with(".json")) return read_dump(path);

    Dump input;
    const Bytes& code = input.source.inputs.emplace_back().code = read_file(path, max_module_bytes);
    input.source.native = native::is_native(code);
    if (input.source.native || spirv::is_spirv(code)) return input;
    throw CommandError(
        fmt::format("{} is not SPIR-V, a native binary or a dump{}", path,
                    path.ends_with(".cl") ? "; `ocloc compile -spv_only` makes SPIR-V of it" : ""));
}

// The compiler answers damaged input with a crash, or with no cause.
void require_intact(const std::string& path, const ModuleSource& source) {
    try {
        const bool empty = source.native ? native::read_kernels(source.inputs.at(0).code).empty()
                                         : Program::read(source)->kernel_names().empty();
        if (empty) throw FormatError("it holds no kernel");
    } catch (const FormatError& error) {
        throw CommandError(fmt::format("{}: {}", path, error.what()));
    }
}

SimulatedDevice device_of(const Dump& dump) {
    try {
        return simulated_device(dump.device);
    } catch (const CommandError& error) {
        throw CommandError(fmt::format("this dump needs --device: {}", error.what()));
    }
}

std::vector<Target> targets_for(const InspectOptions& options, const Dump& input) {
    if (options.devices.empty()) return {input.device.empty() ? Target() : device_of(input)};
    std::vector<Target> targets;
    for (const std::string& name : options.devices) {
        const SimulatedDevice device = simulated_device(name);
        const auto same = [&](const Target& known) { return known->name == device.name; };
        if (std::ranges::none_of(targets, same)) targets.emplace_back(device);
    }
    return targets;
}

void create_kernels(LevelZero& level_zero, const ModuleSource& source) {
    const std::vector<LevelZero::Gpu> gpus = level_zero.gpus();
    const auto module = level_zero.create_module(gpus.front(), source);
    std::vector<std::string> created;
    std::vector<std::string> errors;
    for (const std::string& name : level_zero.kernel_names(module.get())) {
        try {
            level_zero.create_kernel(module.get(), name);
            created.push_back(name);
        } catch (const CommandError& error) {
            errors.emplace_back(error.what());
        }
    }
    // Only now, so that their searches have run side by side.
    for (const std::string& name : created) {
        level_zero.wait_for_decision(level_zero.create_kernel(module.get(), name).get());
    }
    if (!errors.empty()) throw CommandError(joined(errors, "\n"));
}

std::vector<std::string> why_failed(const Probe& probe, const Target& target) {
    std::vector<std::string> lines = probe.failure();
    const Trace& trace = probe.trace();
    if (lines.empty() || trace.gpus > 0) return lines;
    lines.emplace_back(target || trace.driver.get().empty()
                           ? "inspect needs Intel's Level Zero driver; `zeshim doctor` examines it"
                           : "without a GPU, name one to simulate, as in --device pvc,bmg");
    return lines;
}

}  // namespace

int run_inspect(const InspectOptions& options) {
    apply(options.config);
    // Dumps go to the log folder by default, and a probe's is removed.
    set_variable("ZESHIM_DUMP_DIR", environment::dump_dir());
    Dump input = read_input(options.file);
    require_intact(options.file, input.source);
    if (!options.build_options.empty()) {
        if (input.source.native) throw CommandError("a native binary takes no --build-options");
        build_options::add(input.source, options.build_options);
    }

    std::list<Probe> probes;
    std::vector<std::string> logs;
    bool failed = false;
    for (const Target& target : targets_for(options, input)) {
        const Probe& probe = probes.emplace_back(
            Probe::Plan{target, {}, options.app},
            [&](LevelZero& level_zero) { create_kernels(level_zero, input.source); });
        for (std::string& log : probe.logs()) logs.push_back(std::move(log));
        if (const auto lines = why_failed(probe, target); !lines.empty()) {
            say_lines(target ? target->family : options.file, lines);
            failed = true;
        }
    }

    Job job = merge_logs(logs);
    job.runs.clear();
    if (!job.kernels.empty()) write_report(std::move(job), options.style);
    return failed ? exit_error : exit_success;
}

}  // namespace zeshim::cli
