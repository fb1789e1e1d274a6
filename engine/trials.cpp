#include "engine/trials.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.hpp"
#include "base/thread.hpp"
#include "engine/dumps.hpp"
#include "policies/rebuild/judgement.hpp"
#include "policies/rebuild/provenance.hpp"

namespace zeshim::engine {
namespace {

JobResult run_somewhere(const Workplace& place, const Job& job, double deadline_ms,
                        Attempt& attempt) {
    Toolchain& toolchain = place.module.toolchain();
    try {
        attempt.built_by = Builder::worker;
        if (!toolchain.worker_cannot_start) return toolchain.worker->run(job, deadline_ms);
    } catch (const NoWorker& error) {
        toolchain.give_up_on_worker(place.module.host, error.what());
    }
    if (!place.fallback) throw NoWorker("no worker can start");
    attempt.built_by = Builder::thread;
    JobResult result;
    run_on_own_thread([&] { result = run_job(*place.fallback, job); });
    return result;
}

}  // namespace

const KernelResult* Attempt::find(std::string_view kernel) const {
    const auto found = std::ranges::find(kernels, kernel, &KernelResult::name);
    return found == kernels.end() ? nullptr : &*found;
}

Attempt build_candidate(const Workplace& place, const Decision& first, const Recipe& recipe,
                        Candidate candidate, double deadline_ms) {
    dump_if_asked(place.module, first.kernel.settings, first.rules, candidate.source,
                  recipe.label());
    const double start = milliseconds();
    const Job job{std::move(candidate.source), std::move(candidate.kernels), recipe.registers()};
    Attempt attempt{.recipe = recipe, .remarks = std::move(candidate.remarks)};
    JobResult result = run_somewhere(place, job, deadline_ms, attempt);
    attempt.cost_ms = milliseconds_since(start);

    attempt.failure = std::move(result.failure);
    if (attempt.failure) return attempt;
    if (place.module.source().native) {
        if (const auto option = injected_option(job.source, result.binary)) {
            attempt.failure = Failure{
                {ReasonCode::not_possible,
                 fmt::format("the driver added {}, which the binary was built without", *option)}};
            return attempt;
        }
    }
    attempt.binary = std::make_shared<const Binary>(std::move(result.binary));
    attempt.kernels = std::move(result.kernels);
    return attempt;
}

void record_trial(Decision& decision, const Attempt& attempt, Judge judge) {
    KernelCase& kernel = decision.kernel;
    Trial trial{.recipe = attempt.recipe,
                .futile_step = attempt.futile_step,
                .cost_us = static_cast<std::uint64_t>(attempt.cost_ms * 1e3)};
    const KernelResult* result = attempt.find(kernel.name);
    if (const std::optional<Failure>& failure = result ? result->failure : attempt.failure) {
        trial.reason = failure->reason;
        trial.error_code = failure->error_code;
    } else if (result) {
        trial.figures = result->figures;
        trial.handle_memory_bytes = result->handle_memory_bytes;
        judge(kernel, trial);
        if (!attempt.remarks.empty()) trial.reason.detail += "; " + attempt.remarks;
    }
    add_trial(kernel, std::move(trial));
    if (kernel.chosen() == &kernel.trials.back()) decision.binary = attempt.binary;
    if (attempt.built_by) decision.built_by = attempt.built_by;
}

}  // namespace zeshim::engine
