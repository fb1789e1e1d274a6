#include "cli/commands/explain/kept_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/command.hpp"
#include "cli/commands/explain/builds.hpp"
#include "cli/output/terminal.hpp"
#include "engine/kept_builds.hpp"
#include "policies/candidate.hpp"
#include "policies/config/spelling.hpp"
#include "policies/provenance.hpp"

namespace zeshim::cli {

std::optional<ModuleSource> kept_source(const KernelRow& row, const std::string& cache_dir) try {
    const std::optional<Bytes> binary =
        load_kept_binary(cache_dir, row.record, row.record.before_binary);
    if (!binary) return std::nullopt;
    const ModuleSource original =
        engine::load_lacking_source({cache_dir, 0}, Hash().add(*binary))
            .value_or(ModuleSource{.native = true, .inputs = {{.code = *binary}}});
    const std::optional<Program> program = Program::read(original);
    if (!program || !program->constants_known) return std::nullopt;
    ModuleSource source = make_candidate(*program, row.record.name, Extent::kernel, {}, {}).source;
    restore_addressing(*program, native::kernels_by_name(*binary)[row.record.name], source);
    return source;
} catch (const std::runtime_error&) {
    return std::nullopt;
}

InspectionRequest request_like(const KernelRow& row) {
    InspectionRequest request{.devices = {row.record.device},
                              .kernels = {glob_literal(row.record.name)},
                              .assignments = {"dump.enabled=false"},
                              .is_silent = true};
    if (const auto items = row.group_items())
        request.assignments.push_back(fmt::format("max_group_size={}", *items));
    return request;
}

void explore_cures(KernelRow& row, const std::string& cache_dir) {
    if (row.record.untried.empty() || !row.is_under_pressure()) return;
    say(fmt::format("trying further cures on {}; --as-built does without", row.short_name));
    std::optional<ModuleSource> source = kept_source(row, cache_dir);
    InspectionRequest request = request_like(row);
    request.explores = true;
    const auto built = source ? build_again(std::move(*source), row, request) : nullptr;
    const Job job = built ? built->job() : Job();
    const auto same = std::ranges::find_if(job.kernels, [&](const KernelRow& each) {
        const Figures& here = each.record.before;
        const Figures& there = row.record.before;
        return here.registers == there.registers && here.simd == there.simd &&
               here.traffic() == there.traffic();
    });
    if (same == job.kernels.end())
        return say(fmt::format("{} cannot be built here as it was in the run", row.short_name));
    for (const log::Candidate& candidate : same->candidates) {
        const bool is_offered = candidate.outcome == log::offered_outcome;
        const bool is_good =
            is_offered || candidate.outcome == "chosen" || candidate.outcome == "beaten";
        const bool is_known =
            std::ranges::count(row.candidates, candidate.build, &log::Candidate::build) != 0;
        if (is_offered ? spills_more(row.launched(), candidate.figures) : !is_good && !is_known)
            row.candidates.push_back(candidate);
    }
    row.record.offered_keys = same->record.offered_keys;
    row.record.lockstep_sign = same->record.lockstep_sign;
    row.record.untried.clear();
}

std::unique_ptr<Inspection> build_again(ModuleSource source, const KernelRow& row,
                                        const InspectionRequest& request) {
    const std::vector<InputModule> modules{
        {.source = std::move(source), .kernels = {row.record.name}}};
    try {
        return std::make_unique<Inspection>(modules, request);
    } catch (const CommandError&) {
        return nullptr;
    }
}

}  // namespace zeshim::cli
