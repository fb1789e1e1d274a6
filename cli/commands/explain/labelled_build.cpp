#include "cli/commands/explain/labelled_build.hpp"

#include <fmt/format.h>

#include <map>

#include "base/short_name.hpp"
#include "cli/commands/explain/kept_source.hpp"
#include "cli/output/terminal.hpp"
#include "formats/offline/labels.hpp"

namespace zeshim::cli {
namespace {

bool lacks_functions(const std::optional<Profile>& build) {
    return build && !build->has_lines() && build->total.accesses() > 0 && build->functions.empty();
}

bool lacks_arrays(const std::optional<Profile>& build) {
    return build && build->total.private_memory.accesses() > 0 && build->arrays.empty();
}

// Constants that depend on the module's hash may differ.
bool is_same_code(const machine::Listing& one, const machine::Listing& other) {
    return one.offsets == other.offsets && one.live == other.live;
}

std::vector<NamedTally> functions_of(const Profile& labelled, const offline::Labels& labels) {
    std::map<const std::string*, NamedTally> by_function;
    const machine::Listing& code = labelled.listing;
    const machine::Loops loops(code.jumps);
    const auto tally_at = [&](std::size_t position) -> NamedTally& {
        return by_function[labels.function_at(labelled.places[position].source.line)];
    };
    for (std::size_t i = 0; i < code.live.size(); ++i)
        tally_at(i).peak_live = std::max(tally_at(i).peak_live, code.live[i]);
    for (const machine::Access& access : code.accesses)
        tally_at(code.position_of(access.offset)).add(access, loops.depth(access.offset));
    std::vector<NamedTally> functions;
    for (const auto& [name, tally] : by_function) {
        if (name != nullptr) functions.emplace_back(tally).name = short_name(*name);
    }
    return functions;
}

// What has no label is a structure, a stack frame, or reached through a pointer in memory.
std::vector<NamedTally> arrays_of(const Profile& labelled, const offline::Labels& labels) {
    std::map<const offline::Labels::Array*, NamedTally> by_array;
    const machine::Listing& code = labelled.listing;
    const machine::Loops loops(code.jumps);
    for (const machine::Access& access : code.accesses) {
        if (access.kind != machine::AccessKind::private_memory) continue;
        const Place& place = labelled.places[code.position_of(access.offset)];
        by_array[labels.array_at(place.is_guess ? 0 : place.source.line)].add(
            access, loops.depth(access.offset));
    }
    std::vector<NamedTally> arrays;
    for (const auto& [array, tally] : by_array) {
        NamedTally& named = arrays.emplace_back(tally);
        named.name = array != nullptr ? array->name : "(not known)";
        named.bytes = array != nullptr ? array->bytes : 0;
    }
    return arrays;
}

void copy_labels(const std::optional<Profile>& labelled, const offline::Labels& labels,
                 std::optional<Profile>& build) {
    if (!build || !labelled || labelled->places.empty() ||
        !is_same_code(labelled->listing, build->listing))
        return;
    if (lacks_functions(build)) build->functions = functions_of(*labelled, labels);
    build->arrays = arrays_of(*labelled, labels);
}

bool lacks_labels(const std::optional<Profile>& build) {
    return lacks_functions(build) || lacks_arrays(build);
}

void label_from(ModuleSource source, const KernelRow& row, Builds& builds) {
    Bytes& code = source.inputs.front().code;
    const offline::Labels labels = offline::add_labels(spirv::Module(code));
    for (std::optional<Profile>* build : {&builds.before, &builds.after}) {
        if (labels.functions.size() == 1 && lacks_functions(*build))
            (*build)->functions.push_back({(*build)->total, row.short_name});
    }
    if (!lacks_labels(builds.before)) return;
    code = labels.code;
    InspectionRequest request = request_like(row);
    request.assignments.push_back("rebuild.use=" +
                                  (lacks_labels(builds.after) ? row.recipe() : Recipe{}).label());
    const auto inspection = build_again(std::move(source), row, request);
    if (!inspection) return;
    for (const Builds& labelled :
         load_builds(inspection->job().kernels, inspection->cache_dir(), Text::left_out)) {
        copy_labels(labelled.before, labels, builds.before);
        copy_labels(labelled.after, labels, builds.after);
    }
}

}  // namespace

void add_functions_and_arrays(const KernelRow& row, const std::string& cache_dir,
                              Builds& builds) try {
    if (!lacks_labels(builds.before)) return;
    for (ModuleSource& source : kept_sources(row, cache_dir)) {
        label_from(std::move(source), row, builds);
        // A table of functions is not worth the build of a whole module.
        if (!lacks_arrays(builds.before)) return;
    }
    if (lacks_arrays(builds.before))
        say(fmt::format(
            "the arrays of {} are not told apart, since it cannot be built here as it was",
            row.short_name));
} catch (const std::runtime_error&) {
    return;  // the loops are still told
}

}  // namespace zeshim::cli
