#include "analysis/source_files.hpp"
#include "cli/output/explanation.hpp"
#include "cli/output/json.hpp"

namespace zeshim::cli {
namespace {

Json json_of_tally(const Tally& tally, const Profile& build, Json object = Json::object()) {
    object.update({{"stores", tally.spills.stores},
                   {"fills", tally.spills.loads},
                   {"in_loops", tally.spills.in_loops},
                   {"private_stores", tally.private_memory.stores},
                   {"private_loads", tally.private_memory.loads},
                   {"private_in_loops", tally.private_memory.in_loops},
                   {"traffic_share", build.share_of(tally)},
                   {"peak_live_registers", tally.peak_live}});
    return object;
}

Json json_of_place(const Profile& build, offline::SourceLine source, Json object = Json::object()) {
    object["file"] = source.line == 0 ? Json() : Json(build.files.at(source.file));
    object["line"] = source.line == 0 ? Json() : Json(source.line);
    return object;
}

Json json_of_listing(const Profile& build) {
    const machine::Listing& code = build.listing;
    Json listing = Json::array();
    for (std::size_t i = 0; i < code.offsets.size(); ++i) {
        listing.push_back(json_of_place(
            build, build.places.empty() ? offline::SourceLine{} : build.places[i].source,
            {{"offset", code.offsets[i]},
             {"live_registers", code.live[i]},
             {"access", nullptr},
             {"text", code.text.at(i)}}));
    }
    for (const machine::Access& access : code.accesses) {
        listing[code.position_of(access.offset)]["access"] = access_name(access);
    }
    return listing;
}

Json json_of_build(const std::optional<Profile>& kept, bool with_listing, SourceFiles& sources) {
    if (!kept) return {};
    const Profile& build = *kept;
    Json object =
        json_of_tally(build.total, build, {{"instructions", build.listing.offsets.size()}});
    object.erase("traffic_share");
    for (const char* list : {"loops", "lines", "functions", "spilled_variables", "arrays"})
        object[list] = Json::array();
    for (const LoopTally* loop : hottest_first(build.loops, build)) {
        Json& entry = object["loops"].emplace_back(
            json_of_tally(*loop, build,
                          {{"loop", loop - build.loops.data() + 1},
                           {"depth", loop->depth},
                           {"first_offset", build.listing.offsets[loop->first]},
                           {"last_offset", build.listing.offsets[loop->last]}}));
        entry = json_of_place(build, loop->first_line, entry);
        entry["last_line"] = loop->last_line == 0 ? Json() : Json(loop->last_line);
    }
    for (const LineTally* line : hottest_first(build.lines, build)) {
        Json& entry = object["lines"].emplace_back(
            json_of_tally(*line, build, json_of_place(build, line->source)));
        entry["guessed"] = line->guessed;
        entry["text"] = json_of(sources.line(build.files.at(line->source.file), line->source.line));
    }
    for (const NamedTally* function : hottest_first(build.functions, build)) {
        object["functions"].push_back(json_of_tally(*function, build, {{"name", function->name}}));
    }
    for (const NamedTally* array : hottest_first(build.arrays, build)) {
        object["arrays"].push_back(
            json_of_tally(*array, build, {{"name", array->name}, {"bytes", array->bytes}}));
    }
    for (const auto& [name, declared] : build.spilled_variables) {
        object["spilled_variables"].push_back(json_of_place(build, declared, {{"name", name}}));
    }
    object["outside_loops"] = json_of_tally(build.outside_loops, build);
    if (with_listing) object["listing"] = json_of_listing(build);
    return object;
}

}  // namespace

std::string render_json(std::span<const Explained> kernels) {
    SourceFiles sources;
    Document document;
    document.add_list("kernels", kernels, [&](const Explained& kernel) {
        const Builds& builds = kernel.builds;
        Json object = json_of_kernel(kernel.row, kernel.job);
        object["before"] = json_of_build(builds.before, kernel.with_listing, sources);
        object["after"] = json_of_build(builds.after, kernel.with_listing, sources);
        object["problem"] = builds.problem.empty() ? Json() : Json(builds.problem);
        return object;
    });
    return std::move(document).finish();
}

}  // namespace zeshim::cli
