#include "analysis/merge.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <map>
#include <system_error>
#include <tuple>
#include <unordered_map>

#include "analysis/completeness.hpp"
#include "analysis/folding.hpp"
#include "analysis/names.hpp"
#include "analysis/races.hpp"
#include "formats/log/reader.hpp"

namespace zeshim {
namespace {

constexpr std::size_t max_candidates = 32;
constexpr std::size_t max_notes = 1000;
constexpr std::size_t max_skip_causes = 50;

bool same_outcome(const log::Kernel& a, const log::Kernel& b) {
    return a.before == b.before && a.after == b.after && a.applied == b.applied &&
           a.decision == b.decision && a.reason == b.reason && a.build == b.build &&
           a.driver_version == b.driver_version && a.builds_by_size == b.builds_by_size;
}

// A further search has rows of its own.
std::string key_of(const auto& record) {
    return record.for_group_items ? fmt::format("{} {}", record.kernel_id, *record.for_group_items)
                                  : record.kernel_id;
}

// For launches whose kernel record is in a file that was not given, such as a forking parent's.
log::Kernel unknown_kernel(const log::Launches& launches) {
    log::Kernel record{.kernel_id = launches.kernel_id, .name = launches.name};
    record.device = "unknown";
    record.decision = "unknown";
    record.detail = "its kernel record is not in these logs";
    return record;
}

class Merger : public log::Sink {
public:
    explicit Merger(const ProcessFilter& filter) : filter_(filter) {}

    void read(const std::string& path) {
        path_ = path;
        end_file();
        app_matches_ = filter_.app.empty();
        try {
            if (const auto why = reader_.read(File(path, O_RDONLY), *this)) skip_file(*why);
        } catch (const std::system_error& error) {
            skip_file(error.code().message());
        } catch (const FormatError& error) {
            throw std::runtime_error(fmt::format("{}: {}", path, error.what()));
        }
    }

    Job finish() && {
        end_file();
        fold_rows(job_.kernels);
        name_kernels(job_.kernels);
        job_.unseen_kernels = count_unseen(module_kernels_, job_.kernels);
        for (KernelRow& row : job_.kernels) {
            if (!row.launches.asked_group_limit)
                job_.largest_fixed_group =
                    std::max(job_.largest_fixed_group, row.launches.max_group_items);
            std::ranges::stable_sort(row.launches.groups, std::greater{},
                                     &log::GroupCount::launches);
        }
        job_.disagreements = find_disagreements(job_.kernels);
        for (const std::string& rule : configured_rules_) {
            if (!matched_rules_.contains(rule)) job_.unmatched_rules.push_back(rule);
        }
        return std::move(job_);
    }

private:
    // How the log of the process that is being read ends.
    struct Ending {
        bool exited = false;
        bool wanted = false;
        bool has_kernels = false;
        std::set<Gap> gaps;
    };

    struct Known {
        std::vector<std::size_t> rows;
        std::size_t latest = 0;  // the row of the last record read: launches follow their kernel
        std::vector<log::Candidate> pending;
    };

    // One process's kernel, whose row is known only once its search and its race are over.
    struct OpenKernel {
        log::Stamp stamp;
        KernelRow row;
    };

    static std::string open_key(const log::Stamp& stamp, const auto& record) {
        return fmt::format("{} {} {}", stamp.pid, stamp.rank.value_or(0), key_of(record));
    }

    KernelRow* open_row(const log::Stamp& stamp, const auto& record) {
        const auto found = open_.empty() ? open_.end() : open_.find(open_key(stamp, record));
        return found == open_.end() ? nullptr : &found->second.row;
    }

    void take(const log::Stamp& stamp, log::AnyRecord record) override {
        if (wanted(stamp) || std::holds_alternative<const log::Process*>(record))
            std::visit([&](const auto* typed) { this->add(stamp, *typed); }, record);
    }

    void add(const log::Stamp& stamp, const log::Process& record) {
        end_process();
        const auto is_wanted = [&](const std::string& name) {
            return ::fnmatch(filter_.app.c_str(), name.c_str(), 0) == 0;
        };
        app_matches_ = filter_.app.empty() || is_wanted(record.app) ||
                       (record.script && is_wanted(*record.script));
        if (!wanted(stamp)) return;
        ending_.wanted = true;
        ++job_.processes;
        job_.runs.insert(stamp.run);
        job_.apps.insert(record.app);
        if (record.script) job_.scripts.insert(*record.script);
        job_.hosts.insert(record.host);
        job_.modes.insert(record.mode);
        job_.simulated = job_.simulated || record.simulated;
        if (stamp.rank) job_.ranks.add(*stamp.rank);
        if (filter_.with_timelines)
            job_.timelines.push_back({stamp, record.program(), record.host});
        if (record.config_error) job_.config_errors.insert(*record.config_error);
        for (const std::string& rule : record.rules) {
            if (seen_rules_.insert(rule).second) configured_rules_.push_back(rule);
        }
    }

    void add(const log::Stamp& stamp, const log::Exit& /*record*/) {
        close_kernels([&](const OpenKernel& each) {
            return each.stamp.pid == stamp.pid && each.stamp.rank == stamp.rank;
        });
        ending_.exited = true;
    }

    void add(const log::Stamp& /*stamp*/, const log::Failure& record) {
        if (job_.failures.size() < max_skip_causes) job_.failures.insert(record);
    }

    void add(const log::Stamp& /*stamp*/, const log::Module& record) {
        module_kernels_[record.module_hash] = record.kernels;
    }

    void add(const log::Stamp& /*stamp*/, const log::Device& record) {
        if (seen_devices_.emplace(record.device, record.device_id, record.driver_version).second) {
            job_.devices.push_back(record);
        }
    }

    void add(const log::Stamp& /*stamp*/, const log::LaunchPath& record) {
        if (seen_paths_.emplace(record.driver_version, record.call, record.path).second) {
            job_.launch_paths.push_back(record);
        }
    }

    void add(const log::Stamp& stamp, const log::Note& record) {
        matched_rules_.insert(record.rules.begin(), record.rules.end());
        ProcessTimeline* timeline = record.reason == "trace_cut" ? timeline_of(stamp) : nullptr;
        if (timeline) timeline->cut_at_ms = stamp.time_ms;
        if (const auto gap = gap_of_note(record.reason)) ending_.gaps.insert(*gap);
        const std::string key =
            fmt::format("{}\n{}\n{}\n{}", record.reason, record.detail, record.name.value_or(""),
                        record.module_hash.value_or(""));
        if (const auto known = note_index_.find(key); known != note_index_.end()) {
            ++job_.notes[known->second].count;
        } else if (job_.notes.size() < max_notes) {
            note_index_.emplace(key, job_.notes.size());
            job_.notes.push_back({record, 1});
        } else {
            ++job_.unlisted_notes;
        }
    }

    void add(const log::Stamp& /*stamp*/, const log::Candidate& record) {
        std::vector<log::Candidate>& pending = kernels_[record.kernel_id].pending;
        if (pending.size() < max_candidates) pending.push_back(record);
    }

    KernelRow& open_kernel(const log::Stamp& stamp, const auto& record) {
        return open_.try_emplace(open_key(stamp, record), OpenKernel{stamp}).first->second.row;
    }

    void add(const log::Stamp& stamp, const log::Pending& record) {
        matched_rules_.insert(record.rules.begin(), record.rules.end());
        ending_.has_kernels = true;
        open_kernel(stamp, record).record = record;
    }

    void add(const log::Stamp& stamp, const log::Kernel& record) {
        matched_rules_.insert(record.rules.begin(), record.rules.end());
        ending_.has_kernels = true;
        // Release 1.1 wrote this record before the race, where there is a pending one now.
        const bool awaits_race = record.races && !open_row(stamp, record);
        KernelRow& row = open_kernel(stamp, record);
        row.record = record;
        row.candidates = std::exchange(kernels_[record.kernel_id].pending, {});
        if (!awaits_race) close_kernel(open_.find(open_key(stamp, record)));
    }

    KernelRow& add_kernel(const log::Stamp& stamp, const log::Kernel& record,
                          std::vector<log::Candidate> candidates) {
        Known& known = kernels_[key_of(record)];
        KernelRow& row = row_for(known, record);
        row.record.cost_ms = std::max(row.record.cost_ms, record.cost_ms);
        if (row.candidates.empty()) row.candidates = std::move(candidates);
        count_process(known.latest, stamp);
        return row;
    }

    void add(const log::Stamp& stamp, const log::Launches& record) {
        process_launched_ = true;
        if (KernelRow* row = open_row(stamp, record)) return add_launches(row->launches, record);
        Known& known = kernels_[key_of(record)];
        if (known.rows.empty()) row_for(known, unknown_kernel(record));
        if (stamp.rank) follow_rank(known, *stamp.rank);
        add_launches(job_.kernels[known.latest].launches, record);
        count_process(known.latest, stamp);
    }

    // A kernel that a process builds again can race again, and its record is then not repeated.
    void add(const log::Stamp& stamp, const log::Race& record) {
        Known& known = kernels_[key_of(record)];
        if (open_row(stamp, record) || known.rows.empty())
            return add_race(open_kernel(stamp, record).races, record);
        if (stamp.rank) follow_rank(known, *stamp.rank);
        add_race(job_.kernels[known.latest].races, record);
    }

    void add(const log::Stamp& stamp, const log::Span& record) {
        if (ProcessTimeline* timeline = timeline_of(stamp)) timeline->spans.push_back(record);
    }

    ProcessTimeline* timeline_of(const log::Stamp& stamp) {
        if (!filter_.with_timelines) return nullptr;
        const auto found =
            std::find_if(job_.timelines.rbegin(), job_.timelines.rend(), [&](const auto& each) {
                return each.stamp.pid == stamp.pid && each.stamp.rank == stamp.rank;
            });
        return found == job_.timelines.rend() ? &job_.timelines.emplace_back(ProcessTimeline{stamp})
                                              : &*found;
    }

    void close_kernel(std::map<std::string, OpenKernel>::iterator open) {
        auto [stamp, own] = std::move(open_.extract(open).mapped());
        if (own.record.kernel_id.empty()) return;  // the log ends between a race and its kernel
        // This changes only a record that was written before its races.
        if (!own.record.builds_by_size) crown_winners(own.races, own.record, own.candidates);
        if (!own.record.applied)
            own.launches.raced_launches += std::exchange(own.launches.rebuilt_launches, 0);
        KernelRow& row = add_kernel(stamp, own.record, std::move(own.candidates));
        add_launches(row.launches, own.launches);
        for (const log::Race& race : own.races) add_race(row.races, race);
    }

    void close_kernels(const std::function<bool(const OpenKernel&)>& is_over) {
        for (auto each = open_.begin(); each != open_.end();) {
            is_over(each->second) ? close_kernel(each++) : void(++each);
        }
    }

    void skip(std::size_t line, const std::string& why) override {
        for (Skipped& known : job_.skipped) {
            if (known.why != why) continue;
            ++known.count;
            return;
        }
        note_skipped(fmt::format("{}:{}", path_, line), why);
    }

    // An editor may drop the last line ending too, but leaves the exit record.
    void ends_in_line(bool was_taken) override {
        const bool is_cut = !was_taken || !ending_.exited;
        if (is_cut && ending_.wanted) ending_.gaps.insert(Gap::cut_short);
    }

    void skip_file(const std::string& why) {
        if (path_.find(".jsonl", path_.rfind('/') + 1) != std::string::npos) {
            job_.gaps.add(Gap::unreadable);
        }
        note_skipped(path_, why);
    }

    void note_skipped(const std::string& place, const std::string& why) {
        if (job_.skipped.size() < max_skip_causes) return job_.skipped.push_back({place, why, 1});
        if (job_.skipped.size() == max_skip_causes) job_.skipped.push_back({place, "other input"});
        ++job_.skipped.back().count;
    }

    bool wanted(const log::Stamp& stamp) const {
        return app_matches_ && (filter_.runs.empty() || filter_.runs.contains(stamp.run)) &&
               (filter_.ranks.empty() || (stamp.rank && filter_.ranks.contains(*stamp.rank)));
    }

    KernelRow& row_for(Known& known, const log::Kernel& record) {
        for (const std::size_t index : known.rows) {
            KernelRow& row = job_.kernels[index];
            if (row.record.decision == "unknown") row.record = record;
            if (!same_outcome(row.record, record)) continue;
            known.latest = index;
            return row;
        }
        known.latest = known.rows.emplace_back(job_.kernels.size());
        last_process_.push_back(0);
        return job_.kernels.emplace_back(KernelRow{record});
    }

    // For launches that are apart from their kernel: a forked child's, or lines sorted by time.
    void follow_rank(Known& known, std::uint32_t rank) const {
        const auto has_rank = [&](std::size_t row) {
            return job_.kernels[row].ranks.contains(rank);
        };
        if (known.rows.size() == 1 || has_rank(known.latest)) return;
        const auto found = std::ranges::find_if(known.rows, has_rank);
        if (found != known.rows.end()) known.latest = *found;
    }

    void count_process(std::size_t index, const log::Stamp& stamp) {
        if (std::exchange(last_process_[index], process_serial_) == process_serial_) return;
        ++job_.kernels[index].processes;
        rows_of_process_.push_back(index);
        if (stamp.rank) job_.kernels[index].ranks.add(*stamp.rank);
    }

    void end_file() {
        close_kernels([](const OpenKernel&) { return true; });
        end_process();
    }

    void end_process() {
        // Release 1.1 wrote nothing of a kernel after its race. In lines that are sorted by time,
        // another process may begin before that.
        close_kernels([](const OpenKernel& each) {
            return !each.row.races.empty() && !each.row.races.front().from_items;
        });
        for (const std::size_t index : rows_of_process_) {
            job_.kernels[index].launches_unknown |= !process_launched_;
        }
        if (ending_.wanted && !ending_.exited &&
            (ending_.has_kernels || !rows_of_process_.empty()) &&
            !ending_.gaps.contains(Gap::cut_short)) {
            ending_.gaps.insert(Gap::no_exit);
        }
        for (const Gap gap : std::exchange(ending_, {}).gaps) job_.gaps.add(gap);
        rows_of_process_.clear();
        process_launched_ = false;
        ++process_serial_;
    }

    const ProcessFilter& filter_;
    log::Reader reader_;
    Job job_;

    std::string path_;
    std::uint64_t process_serial_ = 0;
    std::vector<std::size_t> rows_of_process_;
    bool process_launched_ = false;
    Ending ending_;
    bool app_matches_ = true;

    std::unordered_map<std::string, Known> kernels_;
    std::map<std::string, OpenKernel> open_;
    std::vector<std::uint64_t> last_process_;  // for each row
    std::map<std::string, std::uint32_t> module_kernels_;
    std::map<std::string, std::size_t> note_index_;
    std::set<std::tuple<std::string, std::uint32_t, std::string>> seen_devices_;
    std::set<std::tuple<std::string, std::string, std::string>> seen_paths_;
    std::vector<std::string> configured_rules_;
    std::set<std::string> seen_rules_;
    std::set<std::string> matched_rules_;
};

}  // namespace

Job merge_logs(const std::vector<std::string>& files, const ProcessFilter& filter) {
    Merger merger(filter);
    for (const std::string& path : files) merger.read(path);
    return std::move(merger).finish();
}

}  // namespace zeshim
