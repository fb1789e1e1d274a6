#include "cli/commands/inspect/inspection.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "analysis/merge.hpp"
#include "analysis/names.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/commands/inspect/compilers.hpp"
#include "cli/commands/inspect/progress.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/descriptors.hpp"
#include "cli/process/probe.hpp"
#include "formats/offline/stand_ins.hpp"
#include "formats/program.hpp"

namespace zeshim::cli {
namespace {

// Null if the module needs none.
Owned<ze_module_handle_t> link_to_stand_ins(LevelZero& level_zero, const LevelZero::Gpu& gpu,
                                            ze_module_handle_t module,
                                            const ModuleSource& importer) {
    if (!level_zero.has_imports(module)) return nullptr;
    ModuleSource built{.native = true};
    if (importer.opencl_c) built.inputs.push_back({.code = level_zero.native_binary(module)});
    const std::optional<Program> program = Program::read(importer.opencl_c ? built : importer);
    if (!program) return nullptr;
    ModuleSource source{.flags = "-library-compilation -ze-take-global-address"};
    source.inputs.push_back(
        {.code = offline::stand_ins_for(spirv::linkage_of(program->parts.at(0).module))});
    Owned<ze_module_handle_t> stand_ins = level_zero.create_module(gpu, source);
    level_zero.link(module, stand_ins.get());
    return stand_ins;
}

void create_kernels(LevelZero& level_zero, const LevelZero::Gpu& gpu, ModuleSource source,
                    const std::vector<std::string>& globs, Progress& progress) {
    Owned<ze_module_handle_t> stand_ins;
    auto module = level_zero.create_module(gpu, source);
    if (!module) {
        source = compile_opencl_c(source, gpu.family);
        module = level_zero.create_module(gpu, source);
    }
    stand_ins = link_to_stand_ins(level_zero, gpu, module.get(), source);
    std::vector<std::string> created;
    std::vector<std::string> errors;
    for (const std::string& name : level_zero.kernel_names(module.get())) {
        if (!globs.empty() && !may_be_named(name, globs)) continue;
        try {
            level_zero.create_kernel(module.get(), name);
            created.push_back(name);
        } catch (const CommandError& error) {
            errors.emplace_back(error.what());
        }
    }
    // Only now, so that their searches have run side by side.
    for (std::size_t i = 0; i < created.size(); ++i) {
        level_zero.wait_for_decision(level_zero.create_kernel(module.get(), created[i]).get());
        progress.finish_kernels(i + 1, created.size());
    }
    if (!errors.empty()) throw CommandError(joined(errors, "\n"));
}

std::vector<std::string> why_failed(const Probe& probe, const DevicePlan& plan) {
    std::vector<std::string> lines = probe.failure();
    const Trace& trace = probe.trace();
    if (lines.empty() || trace.gpus > 0) return lines;
    lines.emplace_back(plan.device || trace.driver.get().empty()
                           ? "this needs Intel's Level Zero driver; `zeshim doctor` examines it"
                           : "without a GPU, name one to simulate, as in --device pvc,bmg");
    return lines;
}

}  // namespace

Inspection::Inspection(const std::vector<InputModule>& modules, InspectionRequest request)
    : request_(std::move(request)) {
    request_.assignments.insert(
        request_.assignments.end(),
        {"pressure.enabled=true", "cache.enabled=true", "cache.max_size_mb=65536"});
    for (const DevicePlan& plan : plan_builds(modules, request_.devices, request_.kernels)) {
        build(plan, 0, plan.builds.size());
    }
}

// One process takes module after module, and the next one goes on where that has failed.
void Inspection::build(const DevicePlan& plan, std::size_t first, std::size_t end) {
    const std::string device = plan.device ? plan.device->family : "the GPU";
    Progress progress(device, plan.builds.size(), request_.is_silent);
    const auto work = [&](LevelZero& level_zero) {
        const LevelZero::Gpu gpu = std::move(level_zero.gpus().front());
        for (std::size_t i = first; i < end; ++i) {
            level_zero.trace().step = i;
            const PlannedBuild& next = plan.builds[i];
            progress.start_module(i, next.label);
            create_kernels(level_zero, gpu, next.source(gpu.family, request_.build_options),
                           request_.kernels, progress);
        }
    };
    while (first < end) {
        const Probe probe({.device = plan.device,
                           .assignments = request_.assignments,
                           .app = request_.app,
                           .cache_dir = cache_dir()},
                          work);
        const std::size_t reached = std::max(probe.trace().step, first);
        const std::vector<std::string> lines = why_failed(probe, plan);
        const bool has_device = probe.trace().gpus > 0 && !probe.lacks_device();
        if (!lines.empty() && !request_.is_silent) {
            say_lines(has_device || !plan.device
                          ? fmt::format("{} on {}", plan.builds[reached].label, device)
                          : device,
                      lines);
        }
        failed_ = failed_ || !lines.empty();
        if (probe.crashed() && reached > first) {
            build(plan, first, reached);  // their code was still being read
        } else {
            for (const std::string& log : probe.logs()) {
                std::filesystem::rename(log, logs_.emplace_back(fmt::format(
                                                 "{}/{}.jsonl", folder_.path(), logs_.size())));
            }
        }
        first = lines.empty() || !has_device ? end : reached + 1;
    }
}

Job Inspection::job() const {
    Job job = merge_logs(logs_);
    job.runs.clear();
    job.failures.clear();
    job.unseen_kernels.reset();
    return job;
}

}  // namespace zeshim::cli
