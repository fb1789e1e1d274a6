#include "engine/trials.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/large_stack.hpp"
#include "engine/code_figures.hpp"
#include "engine/dumps.hpp"
#include "engine/spans.hpp"
#include "policies/choice/contenders.hpp"
#include "policies/choice/judgement.hpp"

namespace zeshim::engine {
namespace {

JobResult run_somewhere(const BuildSite& site, const Job& job, double deadline_ms,
                        Attempt& attempt) {
    Toolchain& toolchain = site.module.toolchain();
    try {
        attempt.built_by = Builder::worker;
        if (!toolchain.worker_cannot_start) return toolchain.worker->run(job, deadline_ms);
    } catch (const NoWorker& error) {
        toolchain.give_up_on_worker(site.module.host, error.what());
    }
    if (!site.own_backend) throw NoWorker("no worker can start");
    attempt.built_by = Builder::thread;
    if (!job.environment.empty()) {
        return {Failure{{ReasonCode::no_worker, "only a worker process can tune the compiler"}}};
    }
    JobResult result;
    run_on_own_thread([&] { result = run_job(*site.own_backend, job); });
    return result;
}

}  // namespace

const KernelResult* Attempt::find(std::string_view kernel) const {
    const auto found = std::ranges::find(kernels, kernel, &KernelResult::name);
    return found == kernels.end() ? nullptr : &*found;
}

Attempt build_candidate(const BuildSite& site, const Decision& first, const Recipe& recipe,
                        Candidate candidate, double deadline_ms) {
    dump_if_asked(site.module, first.kernel.settings, first.rules, candidate.source,
                  recipe.label());
    const double start = milliseconds();
    const Job job{std::move(candidate.source), std::move(candidate.kernels), recipe.registers(),
                  std::move(candidate.imports), std::move(candidate.environment)};
    Attempt attempt{.recipe = recipe, .remarks = std::move(candidate.remarks)};
    const std::uint64_t start_ns = nanoseconds_since_epoch();
    JobResult result = run_somewhere(site, job, deadline_ms, attempt);
    site.module.host.log_span(span_since(start_ns, "candidate",
                                         site.module.kernel_id(first.kernel.name), recipe.label()));
    attempt.cost_ms = milliseconds_since(start);

    attempt.failure = std::move(result.failure);
    if (attempt.failure) return attempt;
    if (auto reason = site.module.why_built_differently(job.source, result.binary)) {
        attempt.failure = Failure{std::move(*reason)};
        return attempt;
    }
    attempt.binary = std::make_shared<const Binary>(std::move(result.binary));
    attempt.kernels = std::move(result.kernels);
    return attempt;
}

void read_candidate(Module& module, Attempt& attempt, std::span<const KernelCase* const> cases,
                    double deadline_ms) {
    std::vector<KernelInBinary> kernels;
    for (KernelResult& kernel : attempt.kernels) {
        const auto found = std::ranges::find(cases, kernel.name, &KernelCase::name);
        if (kernel.failure || found == cases.end()) continue;
        kernels.push_back({attempt.binary->code, *found, &kernel.figures});
    }
    const double start = milliseconds();
    read_code(module, kernels, deadline_ms);
    attempt.cost_ms += milliseconds_since(start);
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
    if (attempt.binary) trial.binary = attempt.binary->hash;
    if (decision.method == Method::sibling && is_measured(kernel)) {
        if (trial.outcome != Outcome::rejected) decision.race_binaries.push_back(attempt.binary);
        add_built_trial(kernel, std::move(trial));
    } else {
        add_trial(kernel, std::move(trial));
    }
    const Trial* const chosen = kernel.chosen();
    if (chosen == &kernel.trials.back() && chosen->recipe == attempt.recipe)
        decision.binary = attempt.binary;
    if (attempt.built_by) decision.built_by = attempt.built_by;
}

}  // namespace zeshim::engine
