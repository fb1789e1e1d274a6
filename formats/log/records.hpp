#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/figures.hpp"

// The log's records. Each lists its JSON fields once, in `fields`, for the writer and the reader.
namespace zeshim::log {

// Readers refuse a greater version. New fields and new record types do not raise it.
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

// On every line, after "v" and "type".
struct Stamp {
    std::uint64_t time_ms = 0;  // since the Unix epoch
    std::string run;
    std::uint32_t pid = 0;
    std::optional<std::uint32_t> rank;

    static void fields(auto& self, auto&& field) {
        field("time_ms", self.time_ms);
        field("run", self.run);
        field("pid", self.pid);
        field("rank", self.rank);
    }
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
    bool logs_exit = false;  // a normal exit will leave a record

    static void fields(auto& self, auto&& field) {
        field("zeshim_version", self.zeshim_version);
        field("app", self.app);
        field("host", self.host);
        field("parent_pid", self.parent_pid);
        field("mode", self.mode);
        field("simulated", self.simulated);
        field("rules", self.rules);
        field("config_error", self.config_error);
        field("logs_exit", self.logs_exit);
    }
};

// The process is ending normally, and all before this is written. Late launches may still follow.
struct Exit {
    static constexpr std::string_view type = "exit";

    static void fields(auto& /*self*/, auto&& /*field*/) {}
};

// The process, or the program that `zeshim run` started, did not end with status 0.
struct Failure {
    static constexpr std::string_view type = "failure";
    std::uint32_t exit_code = 0;
    std::uint32_t signal = 0;  // that killed it

    auto operator<=>(const Failure&) const = default;

    static void fields(auto& self, auto&& field) {
        field("exit_code", self.exit_code);
        field("signal", self.signal);
    }
};

// A module was built. Building the same input again need not repeat it.
struct Module {
    static constexpr std::string_view type = "module";
    std::string module_hash;
    std::uint32_t kernels = 0;  // DPC++'s twin of a kernel over a range does not count

    static void fields(auto& self, auto&& field) {
        field("module_hash", self.module_hash);
        field("kernels", self.kernels);
    }
};

// Once for each device, when the first module is built for it.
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

    static void fields(auto& self, auto&& field) {
        field("device", self.device);
        field("device_name", self.device_name);
        field("device_id", self.device_id);
        field("driver_version", self.driver_version);
        field("register_sizes", self.register_sizes);
        field("simd_widths", self.simd_widths);
        field("threads_per_eu", self.threads_per_eu);
        field("eus_per_subslice", self.eus_per_subslice);
        field("max_group_items", self.max_group_items);
        field("max_local_bytes", self.max_local_bytes);
        field("memory_bytes", self.memory_bytes);
    }
};

// The decision for one kernel. Creating the same kernel again need not repeat it.
struct Kernel {
    static constexpr std::string_view type = "kernel";
    // Of input, flags, constants, device model and name: equal on all ranks that build the same.
    std::string kernel_id;
    std::string name;
    std::string module_hash;  // of the input alone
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
    std::optional<std::string> method;    // "sibling" or "module"
    std::optional<std::string> cache;     // "hit" or "miss"
    std::optional<std::string> built_by;  // "worker" or "thread"
    std::optional<std::uint32_t> error_code;  // the driver's ze_result_t
    double cost_ms = 0;
    bool spill_rounded = false;  // up to a power of two, and may include private arrays
    std::optional<std::uint32_t> required_group_items;
    std::optional<bool> simd_fixed;                   // requires or can observe its sub-group size
    std::optional<std::uint64_t> added_memory_bytes;  // on the device, for each kernel handle
    std::vector<std::string> shared_variables;        // the first few that it reaches
    std::optional<std::string> binary_hash;  // of the input, if that was the module's cached binary
    std::optional<std::uint32_t> for_group_items;  // of a further search, for launches of this size
    // The hashes under which the cache may hold the two builds.
    std::optional<std::string> before_binary;
    std::optional<std::string> after_binary;
    std::optional<bool> simd_required;
    std::optional<std::string> lockstep_sign;
    std::vector<std::string> untried;  // keys that, each set to true, would give a further build
    // For one work-item, of the private arrays that could move to local memory.
    std::optional<std::uint32_t> array_bytes;
    std::optional<std::uint32_t> smallest_array_bytes;
    bool races = false;  // a `Race` may put another build in the place of `after`
    Figures before;
    Figures after;  // equal to `before` unless the decision is "rebuilt"

    static void fields(auto& self, auto&& field) {
        field("kernel_id", self.kernel_id);
        field("name", self.name);
        field("module_hash", self.module_hash);
        field("device", self.device);
        field("device_name", self.device_name);
        field("device_id", self.device_id);
        field("driver_version", self.driver_version);
        field("decision", self.decision);
        field("reason", self.reason);
        field("detail", self.detail);
        field("rules", self.rules);
        field("applied", self.applied);
        field("build", self.build);
        field("method", self.method);
        field("cache", self.cache);
        field("error_code", self.error_code);
        field("cost_ms", self.cost_ms);
        field("spill_rounded", self.spill_rounded);
        field("required_group_items", self.required_group_items);
        field("simd_fixed", self.simd_fixed);
        field("before_registers", self.before.registers);
        field("before_simd", self.before.simd);
        field("before_spill_bytes", self.before.spill_bytes);
        field("before_private_bytes", self.before.private_bytes);
        field("before_local_bytes", self.before.local_bytes);
        field("before_threads_per_eu", self.before.threads_per_eu);
        field("before_max_group_items", self.before.max_group_items);
        field("after_registers", self.after.registers);
        field("after_simd", self.after.simd);
        field("after_spill_bytes", self.after.spill_bytes);
        field("after_private_bytes", self.after.private_bytes);
        field("after_local_bytes", self.after.local_bytes);
        field("after_threads_per_eu", self.after.threads_per_eu);
        field("after_max_group_items", self.after.max_group_items);
        added_fields(self, field);
        later_fields(self, field);
        last_fields(self, field);
        field("races", self.races);
    }

    // Those that the first release lacked. A report's CSV has them last, so that no column moves.
    static void added_fields(auto& self, auto&& field) {
        field("built_by", self.built_by);
        field("added_memory_bytes", self.added_memory_bytes);
        field("shared_variables", self.shared_variables);
        field("binary_hash", self.binary_hash);
    }

    // And these come after those of the launches.
    static void later_fields(auto& self, auto&& field) {
        field("for_group_items", self.for_group_items);
        field("before_instructions", self.before.instructions);
        field("before_spill_stores", self.before.spill_stores);
        field("before_spill_fills", self.before.spill_fills);
        field("before_loop_spill_accesses", self.before.loop_spill_accesses);
        field("before_spill_traffic", self.before.spill_traffic);
        field("after_instructions", self.after.instructions);
        field("after_spill_stores", self.after.spill_stores);
        field("after_spill_fills", self.after.spill_fills);
        field("after_loop_spill_accesses", self.after.loop_spill_accesses);
        field("after_spill_traffic", self.after.spill_traffic);
    }

    // And these after the figures of the launched build.
    static void last_fields(auto& self, auto&& field) {
        field("before_peak_live_registers", self.before.peak_live_registers);
        field("after_peak_live_registers", self.after.peak_live_registers);
        field("before_binary", self.before_binary);
        field("after_binary", self.after_binary);
        field("simd_required", self.simd_required);
        field("lockstep_sign", self.lockstep_sign);
        field("untried", self.untried);
        field("array_bytes", self.array_bytes);
        field("smallest_array_bytes", self.smallest_array_bytes);
    }
};

// One build that was considered for a kernel. These precede the kernel's record.
struct Candidate {
    static constexpr std::string_view type = "candidate";
    std::string kernel_id;
    std::string name;
    std::string build;
    // "chosen", "beaten", or why it was rejected
    std::string outcome;
    std::string detail;
    std::optional<std::uint32_t> error_code;
    double cost_ms = 0;
    Figures figures;

    static void fields(auto& self, auto&& field) {
        field("kernel_id", self.kernel_id);
        field("name", self.name);
        field("build", self.build);
        field("outcome", self.outcome);
        field("detail", self.detail);
        field("error_code", self.error_code);
        field("cost_ms", self.cost_ms);
        Figures::fields(self.figures, field);
    }
};

// All zero: a size that the application never set, or one of too many to list.
struct GroupCount {
    std::uint32_t x = 0;
    std::uint32_t y = 0;
    std::uint32_t z = 0;
    std::uint64_t launches = 0;

    static void fields(auto& self, auto&& field) {
        field("x", self.x);
        field("y", self.y);
        field("z", self.z);
        field("launches", self.launches);
    }
};

// Once `most_listed` sizes are listed, a new one is counted under all zero. So `groups` needs room
// for one more at most.
inline void add_group(std::vector<GroupCount>& groups, const GroupCount& group,
                      std::size_t most_listed) {
    for (GroupCount& known : groups) {
        if (known.x != group.x || known.y != group.y || known.z != group.z) continue;
        known.launches += group.launches;
        return;
    }
    const bool is_other = group.x == 0 && group.y == 0 && group.z == 0;
    if (groups.size() < most_listed || is_other) return groups.push_back(group);
    add_group(groups, {0, 0, 0, group.launches}, most_listed);
}

// One kernel's launches since its previous record of this type: counts add up.
struct Launches {
    static constexpr std::string_view type = "launches";
    std::string kernel_id;
    std::string name;
    std::uint64_t launches = 0;
    std::uint64_t rebuilt_launches = 0;   // ran the "after" build; the rest ran "before"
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
    std::optional<std::uint32_t> for_group_items;  // they belong to the kernel record that has this
    std::uint64_t raced_launches = 0;  // ran another build than a race's static choice or winner
    // The shares of the timed launches that ran the original and the rebuild, outside a race.
    std::uint64_t original_timed_launches = 0;
    std::uint64_t original_device_time_ns = 0;
    std::uint64_t rebuilt_timed_launches = 0;
    std::uint64_t rebuilt_device_time_ns = 0;

    static void fields(auto& self, auto&& field) {
        field("kernel_id", self.kernel_id);
        field("name", self.name);
        field("launches", self.launches);
        field("rebuilt_launches", self.rebuilt_launches);
        field("fallback_launches", self.fallback_launches);
        field("emulated_launches", self.emulated_launches);
        field("groups", self.groups);
        field("max_group_items", self.max_group_items);
        field("max_local_argument_bytes", self.max_local_argument_bytes);
        field("timed_launches", self.timed_launches);
        field("device_time_ns", self.device_time_ns);
        added_fields(self, field);
        last_fields(self, field);
    }

    // As in `Kernel`.
    static void added_fields(auto& self, auto&& field) {
        field("asked_group_limit", self.asked_group_limit);
        field("asked_group_count", self.asked_group_count);
        field("for_group_items", self.for_group_items);
    }

    static void last_fields(auto& self, auto&& field) {
        field("raced_launches", self.raced_launches);
        field("original_timed_launches", self.original_timed_launches);
        field("original_device_time_ns", self.original_device_time_ns);
        field("rebuilt_timed_launches", self.rebuilt_timed_launches);
        field("rebuilt_device_time_ns", self.rebuilt_device_time_ns);
    }
};

struct RaceContender {
    std::string build;
    std::vector<std::string> cures;  // the fewest that make it the static choice, if any do
    std::optional<std::string> binary;
    Figures figures;

    static void fields(auto& self, auto&& field) {
        field("build", self.build);
        field("cures", self.cures);
        field("binary", self.binary);
        Figures::fields(self.figures, field);
    }
};

// One launch. Those of one block have one shape, and ran close together in random order.
struct RaceTime {
    std::uint32_t contender = 0;  // an index
    std::uint32_t shape = 0;
    std::uint32_t block = 0;
    std::uint64_t time_ns = 0;

    static void fields(auto& self, auto&& field) {
        field("contender", self.contender);
        field("shape", self.shape);
        field("block", self.block);
        field("time_ns", self.time_ns);
    }
};

// How a kernel's builds fared on the device. From here on its launches run the winner.
struct Race {
    static constexpr std::string_view type = "race";
    std::string kernel_id;
    std::string name;
    std::optional<std::uint32_t> for_group_items;
    std::string outcome;                    // "measured", "inconclusive", "untimed" or "unfinished"
    std::string winner;                     // a contender's build
    bool cached = false;                    // another process ran it
    std::vector<RaceContender> contenders;  // the original first
    std::vector<RaceTime> times;

    static void fields(auto& self, auto&& field) {
        field("kernel_id", self.kernel_id);
        field("name", self.name);
        field("for_group_items", self.for_group_items);
        field("outcome", self.outcome);
        field("winner", self.winner);
        field("cached", self.cached);
        field("contenders", self.contenders);
        field("times", self.times);
    }
};

// One stretch of the timeline.
struct Span {
    static constexpr std::string_view type = "span";
    std::string kind;     // "module", "candidate", "wait", "synchronize" or "launch"
    std::string subject;  // a module's hash, a kernel's id or the name of a call
    std::optional<std::string> build;
    std::uint64_t start_ns = 0;                // since the Unix epoch
    std::optional<std::uint64_t> duration_ns;  // none for a launch that was not timed
    std::uint32_t track = 0;                   // for a launch the list's number, or else the thread

    static void fields(auto& self, auto&& field) {
        field("kind", self.kind);
        field("subject", self.subject);
        field("build", self.build);
        field("start_ns", self.start_ns);
        field("duration_ns", self.duration_ns);
        field("track", self.track);
    }
};

// How one driver gets launches with arguments.
struct LaunchPath {
    static constexpr std::string_view type = "launch_path";
    std::string driver_version;
    std::string call;  // the Level Zero function
    std::string path;  // "native", "extension", "emulated" or "off"
    std::string detail;

    static void fields(auto& self, auto&& field) {
        field("driver_version", self.driver_version);
        field("call", self.call);
        field("path", self.path);
        field("detail", self.detail);
    }
};

// Anything else that the shim did or could not do.
struct Note {
    static constexpr std::string_view type = "note";
    std::string level;   // "info" or "warning"
    std::string reason;  // a stable code
    std::string detail;
    std::optional<std::string> module_hash;
    std::optional<std::string> name;  // of the kernel
    std::optional<std::uint32_t> error_code;
    std::vector<std::string> rules;

    static void fields(auto& self, auto&& field) {
        field("level", self.level);
        field("reason", self.reason);
        field("detail", self.detail);
        field("module_hash", self.module_hash);
        field("name", self.name);
        field("error_code", self.error_code);
        field("rules", self.rules);
    }
};

}  // namespace zeshim::log
