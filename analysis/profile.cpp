#include "analysis/profile.hpp"

#include <filesystem>
#include <map>
#include <set>

namespace zeshim {
namespace {

using offline::DebugInfo;
using offline::SourceLine;

bool is_library_file(const std::string& path) {
    constexpr std::array<std::string_view, 10> marks{
        "/include/sycl/", "/include/CL/", "/include/c++/", "/include/oneapi/",  "/lib/clang/",
        "/usr/include/",  "/opencl-c",    "/CTHeader.h",   "/triton/language/", "/libdevice/"};
    return std::ranges::any_of(marks,
                               [&](std::string_view mark) { return path.find(mark) != path.npos; });
}

std::vector<Place> place_instructions(const machine::Listing& listing, const DebugInfo& debug,
                                      const std::vector<std::string>& files) {
    std::vector<bool> is_library;
    for (const std::string& file : files) is_library.push_back(is_library_file(file));
    const auto is_users = [&](SourceLine source) {
        return source.line != 0 && !is_library[source.file];
    };
    const auto position = [&](std::uint32_t offset) {
        return std::ranges::lower_bound(listing.offsets, offset) - listing.offsets.begin();
    };

    // Inner calls come later, and so win.
    std::vector<SourceLine> callers(listing.offsets.size());
    for (const DebugInfo::InlinedCall& call : debug.calls) {
        if (!is_users(call.caller) || call.end < call.begin) continue;
        std::fill(callers.begin() + position(call.begin), callers.begin() + position(call.end),
                  call.caller);
    }
    std::vector<Place> places;
    SourceLine own;
    SourceLine earlier;
    auto row = debug.rows.begin();
    for (std::size_t i = 0; i < listing.offsets.size(); ++i) {
        for (; row != debug.rows.end() && row->offset <= listing.offsets[i]; ++row)
            own = row->source;
        const SourceLine known = is_users(own) ? own : callers[i];
        if (known.line != 0) earlier = known;
        places.push_back(earlier.line != 0 ? Place{earlier, known.line == 0} : Place{own});
    }
    return places;
}

// For each instruction, the loop that began last among those around it, or none.
std::vector<LoopTally*> innermost_loops(std::vector<LoopTally>& loops, std::size_t instructions) {
    std::vector<LoopTally*> innermost;
    std::vector<LoopTally*> open;
    auto next = loops.begin();
    for (std::size_t i = 0; i < instructions; ++i) {
        for (; next != loops.end() && next->first <= i; ++next) open.push_back(&*next);
        while (!open.empty() && open.back()->last < i) open.pop_back();
        innermost.push_back(open.empty() ? nullptr : open.back());
    }
    return innermost;
}

// By the file of its closing branch.
void add_line_range(LoopTally& loop, const std::vector<Place>& places, std::size_t position) {
    const SourceLine source = places[position].source;
    if (source.line == 0 || places[position].is_guess ||
        source.file != places[loop.last].source.file)
        return;
    if (loop.first_line.line == 0 || source.line < loop.first_line.line) loop.first_line = source;
    loop.last_line = std::max(loop.last_line, source.line);
}

void add_instruction(Tally& tally, std::uint32_t live, const machine::Access* access,
                     std::uint32_t depth) {
    tally.peak_live = std::max(tally.peak_live, live);
    if (access != nullptr) tally.add(*access, depth);
}

}  // namespace

void Tally::add(const machine::Access& access, std::uint32_t loop_depth) {
    if (access.kind == machine::AccessKind::spill) spills.add(access, loop_depth);
    if (access.kind == machine::AccessKind::private_memory) private_memory.add(access, loop_depth);
}

Profile::Profile(machine::Listing code, std::optional<DebugInfo> debug) : listing(std::move(code)) {
    if (debug) {
        for (const std::string& file : debug->files)
            files.push_back(std::filesystem::path(file).lexically_normal());
        places = place_instructions(listing, *debug, files);
        has_variables = debug->has_variables;
        std::set<std::pair<SourceLine, std::string>> distinct;
        for (const DebugInfo::Variable& variable : debug->spilled) {
            const bool is_users =
                variable.declared.line == 0 || !is_library_file(files[variable.declared.file]);
            if (is_users) distinct.emplace(variable.declared, variable.name);
        }
        for (const auto& [declared, name] : distinct) spilled_variables.push_back({name, declared});
    }
    const machine::Loops nest(listing.jumps);
    for (const machine::Loop& loop : nest.all()) {
        loops.push_back({{},
                         listing.position_of(loop.first),
                         listing.position_of(loop.last),
                         nest.depth(loop.first)});
    }
    const std::vector<LoopTally*> innermost = innermost_loops(loops, listing.offsets.size());
    std::map<SourceLine, LineTally> by_line;
    auto next_access = listing.accesses.begin();
    for (std::size_t i = 0; i < listing.offsets.size(); ++i) {
        const bool is_access =
            next_access != listing.accesses.end() && next_access->offset == listing.offsets[i];
        const machine::Access* const access = is_access ? &*next_access++ : nullptr;
        const std::uint32_t depth = is_access ? nest.depth(access->offset) : 0;
        add_instruction(total, listing.live[i], access, depth);
        add_instruction(innermost[i] != nullptr ? *innermost[i] : outside_loops, listing.live[i],
                        access, depth);
        if (places.empty() || places[i].source.line == 0) continue;
        if (innermost[i] != nullptr) add_line_range(*innermost[i], places, i);
        LineTally& line = by_line[places[i].source];
        line.source = places[i].source;
        line.guessed += is_access && places[i].is_guess ? 1 : 0;
        add_instruction(line, listing.live[i], access, depth);
    }
    for (const auto& [source, line] : by_line) lines.push_back(line);
}

double Profile::share_of(const Tally& part) const {
    return static_cast<double>(part.weighted_bytes()) /
           static_cast<double>(std::max<std::uint64_t>(total.weighted_bytes(), 1));
}

}  // namespace zeshim
