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

namespace {

// Returns the row of the kernel as explored here, if it comes out as it did in the run.
std::optional<KernelRow> explored_again(const KernelRow& row, const std::string& cache_dir) {
    InspectionRequest request = request_like(row);
    request.purpose = InspectionPurpose::explore;
    const Figures& there = row.record.before;
    for (ModuleSource& source : kept_sources(row, cache_dir)) {
        const auto built = build_again(std::move(source), row, request);
        if (!built) break;
        for (KernelRow& each : built->job().kernels) {
            const Figures& here = each.record.before;
            if (here.registers == there.registers && here.simd == there.simd &&
                here.traffic() == there.traffic())
                return std::move(each);
        }
    }
    return std::nullopt;
}

}  // namespace

std::vector<ModuleSource> kept_sources(const KernelRow& row, const std::string& cache_dir) try {
    const std::optional<Bytes> binary =
        load_kept_binary(cache_dir, row.record, row.record.before_binary);
    if (!binary) return {};
    const ModuleSource original =
        engine::load_lacking_source({cache_dir, 0}, Hash().add(*binary))
            .value_or(ModuleSource{.native = true, .inputs = {{.code = *binary}}});
    const std::optional<Program> program = Program::read(original);
    if (!program || !program->constants_known) return {};
    std::vector<ModuleSource> sources;
    for (const Extent extent : {Extent::kernel, Extent::module}) {
        Candidate plain = make_candidate(*program, row.record.name, extent, {}, {},
                                         spirv::OtherVariables::exported);
        restore_addressing(*program, native::kernels_by_name(*binary)[row.record.name],
                           plain.source);
        sources.push_back(std::move(plain.source));
        if (plain.is_whole || program->kernel_names().size() == 1) break;
    }
    return sources;
} catch (const std::runtime_error&) {
    return {};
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
    row.record.untried.clear();
    const std::optional<KernelRow> same = explored_again(row, cache_dir);
    if (!same)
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
