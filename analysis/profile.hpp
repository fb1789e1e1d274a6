#pragma once

#include <algorithm>

#include "formats/machine/listing.hpp"
#include "formats/offline/debug_info.hpp"

// A profile shows where in one build's code and source the registers are live and spilled.
namespace zeshim {

struct Tally {
    machine::AccessCounts spills;
    machine::AccessCounts private_memory;
    std::uint32_t peak_live = 0;

    void add(const machine::Access& access, std::uint32_t loop_depth);
    // These functions cover spills and private memory together.
    std::uint32_t accesses() const { return spills.accesses() + private_memory.accesses(); }
    std::uint32_t in_loops() const { return spills.in_loops + private_memory.in_loops; }
    std::uint64_t weighted_bytes() const {
        return spills.weighted_bytes + private_memory.weighted_bytes;
    }
};

struct Place {
    offline::SourceLine source;  // line 0 if the place is unknown
    // Set if neither the instruction nor a call that led to it has a line in the user's source.
    // `source` is then the line of the nearest earlier instruction that has one.
    bool is_guess = false;
};

// The tally of one loop, without the loops inside it.
struct LoopTally : Tally {
    std::size_t first = 0;  // positions in the listing
    std::size_t last = 0;
    std::uint32_t depth = 0;
    offline::SourceLine first_line;
    std::uint32_t last_line = 0;  // in the same file
};

struct LineTally : Tally {
    offline::SourceLine source;
    std::uint32_t guessed = 0;  // the accesses whose line is a guess
};

// The tally of a function or of a private array.
struct NamedTally : Tally {
    std::string name;
    std::uint32_t bytes = 0;  // of an array, for one work-item
};

struct Profile {
    Profile(machine::Listing code, std::optional<offline::DebugInfo> debug);

    bool has_lines() const { return !lines.empty(); }
    // Returns the part's share of the weighted bytes of all accesses.
    double share_of(const Tally& part) const;

    machine::Listing listing;
    std::vector<Place> places;  // one for each instruction, or empty
    std::vector<std::string> files;
    Tally total;
    std::vector<LoopTally> loops;  // in the order of the code: the first is loop 1
    // Covers the code outside the loops of its own function, even if a loop calls that function.
    Tally outside_loops;
    std::vector<LineTally> lines;  // by file and line
    bool has_variables = false;
    std::vector<offline::DebugInfo::Variable> spilled_variables;
    std::vector<NamedTally> functions;  // only if the build has no source lines
    std::vector<NamedTally> arrays;
};

// Returns the parts that have an access, most weighted bytes first. If the profile has no access at
// all, returns all parts, most live registers first.
template <typename Part>
std::vector<const Part*> hottest_first(const std::vector<Part>& parts, const Profile& profile) {
    std::vector<const Part*> sorted;
    for (const Part& part : parts) {
        if (part.accesses() > 0 || profile.total.accesses() == 0) sorted.push_back(&part);
    }
    std::ranges::stable_sort(sorted, std::greater{}, [](const Part* part) {
        return std::pair(part->weighted_bytes(), part->peak_live);
    });
    return sorted;
}

}  // namespace zeshim
