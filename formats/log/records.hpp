#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "formats/figures.hpp"

// The log's records. Each lists its JSON fields once, in `fields`, for the writer and the reader.
namespace zeshim::log {

// Readers refuse a greater version. New fields and new record types do not raise it.
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

// These fields are on every line, after "v" and "type".
struct Stamp {
    std::uint64_t time_ms = 0;  // since the Unix epoch
    std::string run;
    std::uint32_t pid = 0;
    std::optional<std::uint32_t> rank;

    ZESHIM_FIELDS(time_ms, run, pid, rank)
};

// The first line of a file.
struct Process {
    static constexpr std::string_view type = "process";
    std::string zeshim_version;
    std::string app;
    std::string host;
    std::uint32_t parent_pid = 0;
    std::string mode;
    bool simulated = false;          // the driver's no-GPU mode: kernels do not execute
    std::vector<std::string> rules;  // "file:line" of every configured rule
    std::optional<std::string> config_error;
    bool logs_exit = false;             // a normal exit will leave an `Exit` record
    std::optional<std::string> script;  // the script or module that Python runs

    // Returns text such as "python3 train.py".
    std::string program() const { return script ? app + ' ' + *script : app; }

    ZESHIM_FIELDS(zeshim_version, app, host, parent_pid, mode, simulated, rules, config_error,
                  logs_exit, script)
};

// The process is ending normally, and all earlier records are written. Late launches may follow.
struct Exit {
    static constexpr std::string_view type = "exit";

    static void fields(auto& /*self*/, auto&& /*field*/) {}
};

// The process, or the program that `zeshim run` started, did not end with status 0.
struct Failure {
    static constexpr std::string_view type = "failure";
    std::uint32_t exit_code = 0;
    std::uint32_t signal = 0;  // that killed the process, or 0

    auto operator<=>(const Failure&) const = default;

    ZESHIM_FIELDS(exit_code, signal)
};

// A module was built. Building the same input again need not repeat this record.
struct Module {
    static constexpr std::string_view type = "module";
    std::string module_hash;
    std::uint32_t kernels = 0;  // DPC++'s twin of a kernel over a range does not count

    ZESHIM_FIELDS(module_hash, kernels)
};

// This record is written once for each device, when the first module is built for that device.
struct Device {
    static constexpr std::string_view type = "device";
    std::string device;  // the family, such as "bmg", or "unknown"
    std::string device_name;
    std::uint32_t device_id = 0;
    std::string driver_version;
    std::vector<std::uint32_t> register_sizes;  // empty if unknown
    std::vector<std::uint32_t> simd_widths;
    std::uint32_t threads_per_eu = 0;
    std::uint32_t eus_per_subslice = 0;
    std::uint32_t max_group_items = 0;
    std::uint32_t max_local_bytes = 0;
    std::optional<std::uint64_t> memory_bytes;
    std::uint32_t hardware_threads = 0;

    ZESHIM_FIELDS(device, device_name, device_id, driver_version, register_sizes, simd_widths,
                  threads_per_eu, eus_per_subslice, max_group_items, max_local_bytes, memory_bytes,
                  hardware_threads)
};

// The decision for one kernel. Creating the same kernel again need not repeat this record.
struct Kernel {
    static constexpr std::string_view type = "kernel";
    // A hash of the input, flags, constants, device model and name. It is equal on all ranks that
    // build the same kernel.
    std::string kernel_id;
    std::string name;
    std::string module_hash;  // of the module's input alone
    std::string device;
    std::string device_name;
    std::uint32_t device_id = 0;
    std::string driver_version;
    std::string decision;  // "healthy", "rebuilt", "kept" (tried in vain) or "skipped" (not tried)
    std::string reason;    // a stable code; docs/log-format.md lists them
    std::string detail;    // the reason in words
    std::vector<std::string> rules;       // "file:line" of the rules that matched
    bool applied = false;                 // launches use the "after" build; false in observe mode
    std::string build;                    // "original", or such as "grf256" and "grf256+simd16+slm"
    std::optional<std::string> method;    // "sibling", or "module" for a rescue
    std::optional<std::string> cache;     // "hit" or "miss"
    std::optional<std::string> built_by;  // "worker", if this process compiled for the kernel
    std::optional<std::uint32_t> error_code;  // the driver's ze_result_t
    double cost_ms = 0;
    bool spill_rounded = false;  // spills round up to a power of two, and may count private arrays
    std::optional<std::uint32_t> required_group_items;
    std::optional<bool> simd_fixed;                   // requires or can observe its sub-group size
    std::optional<std::uint64_t> added_memory_bytes;  // on the device, for each kernel handle
    std::vector<std::string> shared_variables;        // the first few that the kernel reaches
    std::optional<std::string> binary_hash;  // of the input, if that was the module's cached binary
    std::optional<std::uint32_t> for_group_items;  // the group size that a further search is for
    // The cache may hold the "before" and "after" builds under these hashes.
    std::optional<std::string> before_binary;
    std::optional<std::string> after_binary;
    std::optional<bool> simd_required;
    std::optional<std::string> lockstep_sign;
    std::vector<std::string> untried;  // keys that, set to true, would give a further build
    // These two measure the private arrays that could move to local memory, for one work-item.
    std::optional<std::uint32_t> array_bytes;
    std::optional<std::uint32_t> smallest_array_bytes;
    bool races = false;  // the kernel's builds race

    bool answers_queries = false;     // `rebuild.queries` has the rebuild answer them
    std::optional<std::string> miss;  // a stable code for why `cache` is "miss"
    std::optional<std::string> miss_detail;
    std::optional<std::string> shared_cache;  // the folder of the shared cache that gave any build
    std::optional<std::string> language;      // if the module tells the source language
    std::optional<std::string> place;         // the lambda's "file:line", from debug information
    std::vector<std::string> offered_keys;    // keys that, set to true, give the offered candidate
    // This is set if races or rebuild.use give different builds to launches of different sizes, and
    // reads like "grf256, original from 65536".
    std::optional<std::string> builds_by_size;
    Figures before;
    Figures after;  // equal to `before` unless the decision is "rebuilt"

    static void fields(auto& self, auto&& field) {
        ZESHIM_EACH(ZESHIM_FIELD, kernel_id, name, module_hash, device, device_name, device_id,
                    driver_version, decision, reason, detail, rules, applied, build, method, cache,
                    error_code, cost_ms, spill_rounded, required_group_items, simd_fixed, races,
                    built_by, added_memory_bytes, shared_variables, binary_hash, for_group_items,
                    before_binary, after_binary, simd_required, lockstep_sign, untried, array_bytes,
                    smallest_array_bytes, answers_queries, miss, miss_detail, shared_cache,
                    language, place, offered_keys, builds_by_size)
#define ZESHIM_BOTH(name) \
    field("before_" #name, self.before.name), field("after_" #name, self.after.name);
        ZESHIM_EACH(ZESHIM_BOTH, ZESHIM_FIGURES)
#undef ZESHIM_BOTH
    }
};

// A kernel as it stands while its search or its race goes on. Its `Kernel` record takes the place
// of this one, unless the process is killed first.
struct Pending : Kernel {
    static constexpr std::string_view type = "pending";
};

// The outcome of a candidate that is better than the kernel's build, but needs keys that are off.
inline constexpr std::string_view offered_outcome = "offered";

// One build that was considered for a kernel. These records precede the kernel's record.
struct Candidate {
    static constexpr std::string_view type = "candidate";
    std::string kernel_id;
    std::string name;
    std::string build;
    // The outcome is "chosen", "beaten", `offered_outcome`, or why the build was rejected.
    std::string outcome;
    std::string detail;
    std::optional<std::uint32_t> error_code;
    double cost_ms = 0;
    Figures figures;

    static void fields(auto& self, auto&& field) {
        ZESHIM_EACH(ZESHIM_FIELD, kernel_id, name, build, outcome, detail, error_code, cost_ms)
        Figures::fields(self.figures, field);
    }
};

// This stands for the number of groups of an indirect launch, which only the device knows.
inline constexpr std::uint32_t uncounted_groups = UINT32_MAX;

// The launches of one group size. A size of all zeros stands for a size that the application never
// set, and for the sizes that were too many to list.
struct GroupCount {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t z = 0;
    std::uint64_t launches = 0;
    std::uint32_t max_groups = 0;  // in one launch; 0 for a kernel that needed no search

    ZESHIM_FIELDS(x, y, z, launches, max_groups)
};

// Once `most_listed` sizes are listed, a new size is counted under the size of all zeros. So
// `groups` needs room for at most `most_listed` + 1 entries.
inline void add_group(std::vector<GroupCount>& groups, const GroupCount& group,
                      std::size_t most_listed) {
    for (GroupCount& known : groups) {
        if (known.x != group.x || known.y != group.y || known.z != group.z) continue;
        known.launches += group.launches;
        known.max_groups = std::max(known.max_groups, group.max_groups);
        return;
    }
    const bool is_other = group.x == 0 && group.y == 0 && group.z == 0;
    if (groups.size() < most_listed || is_other) return groups.push_back(group);
    add_group(groups, {0, 0, 0, group.launches, group.max_groups}, most_listed);
}

// One kernel's launches since its previous record of this type, so a reader adds the counts up.
struct Launches {
    static constexpr std::string_view type = "launches";
    std::string kernel_id;
    std::string name;
    std::uint64_t launches = 0;
    std::uint64_t rebuilt_launches = 0;   // ran the "after" build, or the rebuild for their size
    std::uint64_t fallback_launches = 0;  // sent back to the original
    std::uint64_t emulated_launches = 0;
    std::vector<GroupCount> groups;
    std::uint32_t max_group_items = 0;
    std::uint32_t max_local_argument_bytes = 0;
    std::uint64_t timed_launches = 0;
    std::uint64_t device_time_ns = 0;  // the sum over the timed launches
    // The application asked how large or how many its groups may be, and the original answered.
    bool asked_group_limit = false;
    bool asked_group_count = false;
    std::optional<std::uint32_t> for_group_items;  // as in the kernel record that they belong to
    std::uint64_t raced_launches = 0;  // ran another build than a race's static choice or winner
    // These split the timed launches between the original and the rebuild. Raced launches are in
    // neither share.
    std::uint64_t original_timed_launches = 0;
    std::uint64_t original_device_time_ns = 0;
    std::uint64_t rebuilt_timed_launches = 0;
    std::uint64_t rebuilt_device_time_ns = 0;

    ZESHIM_FIELDS(kernel_id, name, launches, rebuilt_launches, fallback_launches, emulated_launches,
                  groups, max_group_items, max_local_argument_bytes, timed_launches, device_time_ns,
                  asked_group_limit, asked_group_count, for_group_items, raced_launches,
                  original_timed_launches, original_device_time_ns, rebuilt_timed_launches,
                  rebuilt_device_time_ns)
};

struct RaceContender {
    std::string build;
    std::vector<std::string> cures;  // the cures of the build's recipe
    std::optional<std::string> binary;
    Figures figures;

    static void fields(auto& self, auto&& field) {
        ZESHIM_EACH(ZESHIM_FIELD, build, cures, binary)
        Figures::fields(self.figures, field);
    }
};

// The time of one launch in a race. The launches of one block ran under like conditions, and got
// their builds by chance.
struct RaceTime {
    std::uint32_t contender = 0;  // an index into the race's contenders
    std::uint32_t shape = 0;
    std::uint32_t block = 0;
    std::uint64_t time_ns = 0;
    std::uint64_t items = 0;

    ZESHIM_FIELDS(contender, shape, block, time_ns, items)
};

// How a kernel's builds fared in one size class. Later launches of that class run the winner.
struct Race {
    static constexpr std::string_view type = "race";
    std::string kernel_id;
    std::string name;
    std::optional<std::uint32_t> for_group_items;
    std::string outcome;                    // the name of a RaceOutcome
    std::string winner;                     // a contender's build
    bool cached = false;                    // the verdict came from the cache
    std::vector<RaceContender> contenders;  // the original first
    std::vector<RaceTime> times;
    std::optional<std::uint64_t> from_items;  // the size, in work-items, where the class begins

    ZESHIM_FIELDS(kernel_id, name, for_group_items, outcome, winner, cached, contenders, times,
                  from_items)
};

// One stretch of the timeline.
struct Span {
    static constexpr std::string_view type = "span";
    std::string kind;     // "module", "candidate", "wait", "synchronize" or "launch"
    std::string subject;  // a module's hash, a kernel's id or the name of a call
    std::optional<std::string> build;
    std::uint64_t start_ns = 0;                // since the Unix epoch
    std::optional<std::uint64_t> duration_ns;  // none for a launch that was not timed
    std::uint32_t track = 0;                   // a launch's list number, or else the thread's id

    ZESHIM_FIELDS(kind, subject, build, start_ns, duration_ns, track)
};

// The path by which launches with arguments reach one driver.
struct LaunchPath {
    static constexpr std::string_view type = "launch_path";
    std::string driver_version;
    std::string call;  // the Level Zero function
    std::string path;  // "native", "extension", "emulated" or "off"
    std::string detail;

    ZESHIM_FIELDS(driver_version, call, path, detail)
};

// Anything else that the shim did or could not do.
struct Note {
    static constexpr std::string_view type = "note";
    std::string level = "warning";  // or "info"
    std::string reason;             // a stable code
    std::string detail;
    std::optional<std::string> module_hash;
    std::optional<std::string> name;  // of the kernel
    std::optional<std::uint32_t> error_code;
    std::vector<std::string> rules;

    ZESHIM_FIELDS(level, reason, detail, module_hash, name, error_code, rules)
};

template <typename... Records>
struct RecordTypes {
    using Any = std::variant<const Records*...>;
    using OneOfEach = std::tuple<Records...>;
};

// The commonest record types come first, since a reader tries them in this order.
using AllRecords = RecordTypes<Launches, Span, Kernel, Pending, Race, Candidate, Process, Device,
                               LaunchPath, Note, Module, Exit, Failure>;
using AnyRecord = AllRecords::Any;

}  // namespace zeshim::log
