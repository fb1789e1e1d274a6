#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/gaps.hpp"
#include "analysis/rank_set.hpp"
#include "base/text.hpp"
#include "formats/language.hpp"
#include "formats/log/records.hpp"
#include "policies/choice/occupancy.hpp"
#include "policies/recipe.hpp"

// What a set of logs says, merged over ranks and child processes.
namespace zeshim {

// One kernel with one outcome. If processes reached different outcomes, each outcome has a row.
struct KernelRow {
    log::Kernel record;  // the first process's record, with the greatest cost of any process
    std::string name;    // demangled
    std::string short_name;
    std::vector<log::Candidate> candidates;
    log::Launches launches;        // summed; the most used group size comes first
    std::vector<log::Race> races;  // one for each size class, the smallest launches first
    RankSet ranks;
    std::uint64_t processes = 0;
    bool ranks_disagree = false;
    bool launches_unknown = false;  // a process that created the kernel logged no launch at all

    bool is_rebuilt() const { return record.decision == "rebuilt"; }
    // In observe mode a rebuilt kernel still launches as the application built it.
    bool runs_rebuilt() const { return is_rebuilt() && record.applied; }
    std::uint64_t rebuilt_launches() const;
    // Counts the launches that ran the original, other than those that a race gave to it.
    std::uint64_t original_launches() const;
    // Returns whether the kernel has a rebuild and was launched, yet no launch ran the rebuild.
    bool is_unused() const {
        return runs_rebuilt() && launches.launches > 0 && rebuilt_launches() == 0;
    }
    // Returns whether the application's own build of the module failed, and so has no figures.
    bool is_rescued() const { return record.reason == "build_failed_at_default"; }
    // Returns the record's decision, or "unused" for a rebuild that no launch ran.
    std::string decision() const { return is_unused() ? "unused" : record.decision; }

    // Returns the figures of the build that runs every launch that it can take.
    const Figures& preferred() const { return runs_rebuilt() ? record.after : record.before; }
    // Returns whether a report compares a rebuild with the original. An unused rebuild is left out.
    bool shows_after() const { return is_rebuilt() && !is_unused(); }
    const Figures& shown_after() const { return is_unused() ? record.before : record.after; }
    // Returns the figures of the launched build that spills most, or `preferred` with no launch.
    const Figures& launched() const;
    bool launched_rebuild() const { return &launched() == &record.after; }
    std::string launched_build() const {
        return launched_rebuild() ? record.build : Recipe{}.label();
    }
    Recipe recipe() const { return Recipe::of_label(record.build); }
    Recipe launched_recipe() const { return launched_rebuild() ? recipe() : Recipe{}; }
    // Returns the better build that the user would get by turning on further keys, or null.
    const log::Candidate* offer() const;
    Language language() const;

    // Returns whether the search was dropped because the kernel had not been launched.
    bool was_dropped() const { return record.reason == "not_launched"; }

    bool spilled() const { return record.before.spill() > 0U; }
    bool still_spills() const { return launched().spill() > 0U; }
    bool has_private_loops() const { return launched().loop_private_accesses > 0U; }
    bool is_under_pressure() const { return still_spills() || has_private_loops(); }

    // Returns the sum, over all launches, of the `pressure_bytes` of the build that each one ran.
    double bytes_times_launches() const;
    std::optional<double> mean_time_ns() const;
    // Returns the largest group size that was launched, or else the size that a further search was
    // for, or else the size that the kernel requires.
    std::optional<std::uint32_t> group_items() const;

    std::string search_outcome() const;  // "rebuilt: grf256", "kept: no_gain", "healthy"
    std::string outcome() const;         // like `search_outcome`, or "unused: grf256"
};

// Ranks built the same kernel from the same module for the same device, with different outcomes.
struct Disagreement {
    struct Side {
        std::string outcome;
        RankSet ranks;
    };
    std::string name;
    std::string short_name;
    std::string device;
    std::string module_hash;
    std::vector<Side> sides;
};

struct CountedNote {
    log::Note note;
    std::uint64_t count = 0;
};

// Input that was left out, for one cause.
struct Skipped {
    std::string place;  // the first "path" or "path:line"
    std::string why;
    std::uint64_t count = 0;
    ZESHIM_FIELDS(place, why, count)
};

// The spans of one process.
struct ProcessTimeline {
    log::Stamp stamp;
    std::string app;
    std::string host;
    std::vector<log::Span> spans;
    std::optional<std::uint64_t> cut_at_ms;
};

struct Job {
    std::set<std::string> runs;
    std::set<std::string> apps;
    std::set<std::string> scripts;  // that the Python interpreters among `apps` ran
    std::set<std::string> hosts;
    std::set<std::string> modes;
    std::set<std::string> config_errors;
    RankSet ranks;
    std::uint64_t processes = 0;
    bool simulated = false;

    std::vector<log::Device> devices;
    std::vector<KernelRow> kernels;
    std::vector<Disagreement> disagreements;
    std::vector<std::string> unmatched_rules;
    std::vector<log::LaunchPath> launch_paths;
    std::vector<CountedNote> notes;
    std::uint64_t unlisted_notes = 0;  // past the limit on distinct notes
    std::vector<Skipped> skipped;
    std::vector<ProcessTimeline> timelines;  // only on request
    Gaps gaps;
    std::set<log::Failure> failures;
    std::optional<std::uint64_t> unseen_kernels;  // in modules that were built, and never created
    // The largest group launched of any kernel whose group limit the application never asked for.
    // Filtering the kernels does not change this figure.
    std::uint32_t largest_fixed_group = 0;

    const log::Device* device_of(const KernelRow& row) const;
};

struct Totals {
    std::uint64_t kernels = 0;  // a kernel with several rows counts once, here and below
    std::uint64_t spilled = 0;
    std::uint64_t rebuilt = 0;
    std::uint64_t not_applied = 0;  // rebuilt in observe mode
    std::uint64_t still_spilling = 0;
    std::uint64_t unknown = 0;  // launched, but with no kernel record
    std::uint64_t unused = 0;
    std::uint64_t rescued = 0;
    std::uint64_t not_launched = 0;  // these kernels do not count in `still_spilling`
    std::uint64_t launches = 0;
    std::uint64_t fallback_launches = 0;
    std::uint64_t emulated_launches = 0;
    // Counts the kernels whose launched build accesses private memory in loops.
    std::uint64_t private_in_loops = 0;

    ZESHIM_FIELDS(kernels, spilled, rebuilt, not_applied, still_spilling, unknown, launches,
                  fallback_launches, emulated_launches, unused, rescued, not_launched,
                  private_in_loops)
};

Totals totals_of(const std::vector<KernelRow>& rows);

// Returns one hardware thread's spill, plus its private memory if loops access that memory.
std::uint64_t pressure_bytes(const Figures& build);

// Returns the traffic of two builds, or nothing if it cannot be compared. If a build's accesses to
// private memory were not read, only spills count, and both builds must have equally much private
// memory.
std::optional<std::pair<std::uint32_t, std::uint32_t>> traffic_of_both(const Figures& one,
                                                                       const Figures& other);
// Counts spills and private memory together. Traffic decides if it is known and differs, and
// otherwise bytes do.
bool spills_more(const Figures& one, const Figures& other);

// Also sets `ranks_disagree` in the rows concerned.
std::vector<Disagreement> find_disagreements(std::vector<KernelRow>& rows);

// Returns text such as "7,104", "~8,192" where the driver rounds, or "?" for an unknown spill.
std::string spill_text(const Figures& figures, bool rounded);
std::string occupancy_text(const std::optional<Occupancy>& occupancy);  // "50%", or "?"
std::string group_text(const log::GroupCount& group);                   // "64x1x1" or "other"
std::string duration_text(double nanoseconds);

}  // namespace zeshim
