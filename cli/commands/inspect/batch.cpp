#include "cli/commands/inspect/batch.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "analysis/names.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/commands/inspect/compilers.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/descriptors.hpp"
#include "cli/process/probe.hpp"
#include "formats/offline/stand_ins.hpp"
#include "formats/program.hpp"
#include "policies/reason.hpp"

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

void create_kernels(LevelZero& level_zero, const LevelZero::Gpu& gpu, const PlannedBuild& build,
                    const InspectionRequest& request, Progress& progress) {
    ModuleSource source = build.source(gpu.family, request.build_options);
    Owned<ze_module_handle_t> stand_ins;
    auto module = level_zero.create_module(gpu, source);
    if (!module) {
        source = compile_opencl_c(source, gpu.family);
        module = level_zero.create_module(gpu, source);
    }
    stand_ins = link_to_stand_ins(level_zero, gpu, module.get(), source);
    const std::vector<std::string> names = level_zero.kernel_names(module.get());
    std::vector<std::string> created;
    std::vector<std::string> errors;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!build.covers(i, names.size()) ||
            (!request.kernels.empty() && !may_be_named(names[i], request.kernels)))
            continue;
        try {
            level_zero.create_kernel(module.get(), names[i]);
            created.push_back(names[i]);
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

class BatchBuilder {
public:
    BatchBuilder(const Batch& batch, const InspectionRequest& request, Progress& progress,
                 const std::string& log_stem)
        : batch_(batch),
          plan_(*batch.plan),
          request_(request),
          progress_(progress),
          log_stem_(log_stem) {}

    // One process takes module after module, and the next one goes on where that has failed.
    void build(std::size_t first, std::size_t end) {
        const auto work = [&](LevelZero& level_zero) {
            const LevelZero::Gpu gpu = std::move(level_zero.gpus().front());
            for (std::size_t i = first; i < end; ++i) {
                level_zero.trace().step = i;
                progress_.start_module(i, plan_.builds[i].label);
                create_kernels(level_zero, gpu, plan_.builds[i], request_, progress_);
            }
        };
        while (first < end && result != BatchResult::needs_spare_driver) {
            const Probe probe({.device = plan_.device,
                               .assignments = request_.assignments,
                               .app = batch_.app,
                               .cache_dir = request_.cache_dir,
                               .inspection = enum_name(request_.purpose)},
                              work);
            const std::size_t reached = std::max(probe.trace().step, first);
            const bool has_failed = !probe.failure().empty();
            if (has_failed) note_failure(probe, plan_.builds[reached]);
            if (probe.crashed() && reached > first) {
                build(first, reached);  // their code was still being read
            } else {
                keep_logs(probe, first);
            }
            first = has_failed && probe.has_device() ? reached + 1 : end;
        }
    }

    BatchResult result = BatchResult::built;

private:
    std::optional<std::string> why_driver_is_to_blame(const Probe& probe,
                                                      const PlannedBuild& build) const {
        if (!plan_.device || request_.is_silent) return std::nullopt;
        if (auto cause = why_cannot_simulate(probe)) return cause;
        if (probe.trace().call.get() != "zeModuleCreate" || build.module->source.opencl_c ||
            result == BatchResult::lacks_driver)
            return std::nullopt;
        return why_outdated({.device = plan_.device});
    }

    void note_failure(const Probe& probe, const PlannedBuild& build) {
        const std::string device = plan_.device ? plan_.device->family : "the GPU";
        std::vector<std::string> lines = probe.failure();
        result = std::max(result, BatchResult::failed);
        if (const auto cause = why_driver_is_to_blame(probe, build)) {
            if (const std::optional<DriverStack> spare = spare_driver()) {
                say_driver_change(device + ": " + *cause, *spare);
                result = BatchResult::needs_spare_driver;
                return;
            }
            if (*cause != lines.front()) lines.push_back(*cause);
            result = BatchResult::lacks_driver;
        }
        if (probe.trace().gpus == 0) {
            lines.emplace_back(
                plan_.device || probe.trace().driver.get().empty()
                    ? "this needs Intel's Level Zero driver; `zeshim doctor` examines it"
                    : "without a GPU, name one to simulate, as in --device pvc,bmg");
        }
        if (!request_.is_silent)
            say_lines(probe.has_device() || !plan_.device
                          ? fmt::format("{} on {}", build.label, device)
                          : device,
                      lines);
    }

    // Their names keep the order of the builds.
    void keep_logs(const Probe& probe, std::size_t first) const {
        std::size_t count = 0;
        for (const std::string& log : probe.logs())
            std::filesystem::rename(log,
                                    fmt::format("{}-{:09}-{}.jsonl", log_stem_, first, count++));
    }

    const Batch& batch_;
    const DevicePlan& plan_;
    const InspectionRequest& request_;
    Progress& progress_;
    const std::string& log_stem_;
};

}  // namespace

BatchResult build_batch(const Batch& batch, const InspectionRequest& request, Progress& progress,
                        const std::string& log_stem) {
    BatchBuilder builder(batch, request, progress, log_stem);
    builder.build(batch.first, batch.end);
    return builder.result;
}

}  // namespace zeshim::cli
