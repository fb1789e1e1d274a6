#pragma once

#include "engine/module.hpp"
#include "policies/candidate.hpp"

// Building a candidate and judging its kernels: the one mechanism behind every rebuild.
namespace zeshim::engine {

// Where one module's candidates are built.
struct BuildSite {
    Module& module;
    // The application's own, for when no worker can start. Only a caller that waits can offer it:
    // otherwise the driver might be closed under the build.
    Backend* own_backend = nullptr;
};

// How one build went.
struct Attempt {
    Recipe recipe;
    std::string remarks;
    std::optional<Failure> failure;
    std::optional<Step> futile_step;
    std::shared_ptr<const Binary> binary;
    std::vector<KernelResult> kernels;
    std::optional<Builder> built_by;
    double cost_ms = 0;

    const KernelResult* find(std::string_view kernel) const;
};

// `first` is one of the kernels that it is for. Throws NoWorker where there is no other backend.
Attempt build_candidate(const BuildSite& site, const Decision& first, const Recipe& recipe,
                        Candidate candidate, double deadline_ms);

// Adds the figures of these kernels' machine code.
void read_candidate(Module& module, Attempt& attempt, std::span<const KernelCase* const> cases,
                    double deadline_ms);

using Judge = void (*)(const KernelCase&, Trial&);

// Adds the trial, and keeps the binary if it is the best so far.
void record_trial(Decision& decision, const Attempt& attempt, Judge judge);

}  // namespace zeshim::engine
