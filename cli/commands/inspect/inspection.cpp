#include "cli/commands/inspect/inspection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/merge.hpp"
#include "analysis/runs.hpp"
#include "cli/commands/driver_choice.hpp"
#include "cli/commands/inspect/batch.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/tasks.hpp"

namespace zeshim::cli {
namespace {

// Each batch starts a driver, so they are few. Several for each core keep all cores busy to the
// end.
std::vector<Batch> batches_of(const std::vector<DevicePlan>& plans,
                              const InspectionRequest& request) {
    constexpr std::size_t batches_for_a_core = 8;
    const bool names_programs = request.app.empty() && !request.cache_dir.empty();
    std::vector<Batch> batches;
    for (const DevicePlan& plan : plans) {
        const std::size_t most =
            request.cores == 1 ? plan.builds.size()
                               : plan.builds.size() / (batches_for_a_core * request.cores) + 1;
        for (std::size_t i = 0; i < plan.builds.size(); ++i) {
            const std::string& app = names_programs ? plan.builds[i].module->program : request.app;
            if (i == 0 || batches.back().app != app || i - batches.back().first == most)
                batches.push_back({&plan, i, i, app});
            ++batches.back().end;
        }
    }
    return batches;
}

// This comes before the work is shared out, so that all shards take one driver.
void require_devices(const std::vector<DevicePlan>& plans) {
    for (const DevicePlan& plan : plans) {
        if (plan.device) move_to_spare_driver({.device = plan.device}, Input::was_read);
    }
}

// A search counts as two workers, though it mostly runs one. The last batch is left alone, so each
// may run two searches at least.
std::size_t workers_for_each(std::size_t batches, std::size_t cores) {
    constexpr std::size_t most_workers = 64;
    const std::size_t searches = (cores + batches - 1) / std::max<std::size_t>(batches, 1);
    return std::clamp<std::size_t>(2 * searches, 4, most_workers);
}

}  // namespace

Inspection::Inspection(const std::vector<InputModule>& modules, InspectionRequest request)
    : request_(std::move(request)) {
    std::vector<DevicePlan> plans = plan_builds(modules, request_.devices, request_.kernels);
    if (!request_.is_silent) require_devices(plans);
    narrow_to_shard(plans, request_.shard);
    const std::vector<Batch> batches = batches_of(plans, request_);
    std::vector<std::string>& assignments = request_.assignments;
    assignments.emplace_back("cache.enabled=true");
    if (request_.cache_dir.empty()) {
        request_.cache_dir = folder_.path() + "/cache";
        assignments.insert(assignments.end(), {"pressure.enabled=true", "cache.max_size_mb=65536"});
    } else {
        assignments.push_back(fmt::format(
            "rebuild.max_workers={}",
            request_.cores == 1 ? 1 : workers_for_each(batches.size(), request_.cores)));
    }

    std::map<const DevicePlan*, Progress> progress;
    for (const DevicePlan& plan : plans) {
        progress.try_emplace(&plan, plan.device ? plan.device->family : "the GPU",
                             plan.builds.size(), request_.is_silent);
    }
    const auto build = [&](std::size_t i) {
        const Batch& batch = batches[i];
        return static_cast<int>(build_batch(batch, request_, progress.at(batch.plan),
                                            fmt::format("{}/{:09}", folder_.path(), i)));
    };
    const auto result = static_cast<BatchResult>(
        run_tasks({.count = batches.size(),
                   .at_once = request_.cores,
                   .temporary_dir = folder_.path(),
                   .final_status = static_cast<int>(BatchResult::needs_spare_driver),
                   .run = build}));
    if (result == BatchResult::needs_spare_driver)
        throw MoveToStack{spare_driver().value(), Input::was_read};
    if (result == BatchResult::lacks_driver) say(way_to_a_driver);
    failed_ = result != BatchResult::built;
}

Job Inspection::job() const {
    Job job = merge_logs(files_in(folder_.path()));
    job.runs.clear();
    job.failures.clear();
    job.unseen_kernels.reset();
    return job;
}

}  // namespace zeshim::cli
