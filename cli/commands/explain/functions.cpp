#include "cli/commands/explain/functions.hpp"

#include "base/short_name.hpp"
#include "cli/commands/inspect/inspection.hpp"
#include "formats/offline/function_lines.hpp"
#include "policies/candidate.hpp"

namespace zeshim::cli {
namespace {

bool lacks_functions(const std::optional<Profile>& build) {
    return build && !build->has_lines() && build->total.accesses() > 0;
}

// Constants that depend on the module's hash may differ.
bool is_same_code(const machine::Listing& one, const machine::Listing& other) {
    return one.offsets == other.offsets && one.live == other.live;
}

void copy_functions(const std::optional<Profile>& labelled, const std::vector<std::string>& names,
                    std::optional<Profile>& build) {
    if (!lacks_functions(build) || !labelled || !is_same_code(labelled->listing, build->listing))
        return;
    for (const LineTally& line : labelled->lines) {
        if (line.source.line <= names.size())
            build->functions.push_back({line, short_name(names[line.source.line - 1])});
    }
}

void build_with_lines(const KernelRow& row, ModuleSource source,
                      const std::vector<std::string>& names, Builds& builds) {
    Bytes& code = source.inputs.front().code;
    code = offline::add_function_lines(spirv::Module(code));
    InspectionRequest request{
        .devices = {row.record.device}, .assignments = {"dump.enabled=false"}, .is_silent = true};
    if (!lacks_functions(builds.after)) request.assignments.emplace_back("rebuild.use=original");
    const Inspection inspection({{.source = std::move(source), .kernels = {row.record.name}}},
                                request);
    for (const Builds& labelled :
         load_builds(inspection.job().kernels, inspection.cache_dir(), Text::left_out)) {
        copy_functions(labelled.before, names, builds.before);
        copy_functions(labelled.after, names, builds.after);
    }
}

}  // namespace

void add_functions(const KernelRow& row, const std::string& cache_dir, Builds& builds) {
    if (!lacks_functions(builds.before)) return;
    ModuleSource original{.native = true};
    original.inputs.push_back(
        {.code =
             load_kept_binary(cache_dir, row.record, row.record.before_binary).value_or(Bytes())});
    try {
        const std::optional<Program> program = Program::read(original);
        if (!program) return;
        Candidate alone = make_candidate(*program, row.record.name, Extent::kernel, {}, {});
        const std::vector<std::string> names =
            offline::working_functions(spirv::Module(alone.source.inputs.front().code));
        if (names.size() > 1) return build_with_lines(row, std::move(alone.source), names, builds);
        for (std::optional<Profile>* build : {&builds.before, &builds.after}) {
            if (lacks_functions(*build))
                (*build)->functions.push_back({(*build)->total, row.short_name});
        }
    } catch (const std::runtime_error&) {
        return;  // the loops are still told
    }
}

}  // namespace zeshim::cli
