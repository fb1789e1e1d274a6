#include "cli/commands/tune/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/command.hpp"
#include "cli/commands/tune/race_results.hpp"
#include "policies/cure.hpp"

namespace zeshim::cli {
namespace {

// The builds that a race would be between, with every cure on. Here the clock says whether a cure
// is worth its occupancy.
Policy all_cures_policy(const std::string& mode) {
    Policy policy{"all cures",
                  {"mode=" + mode, "rebuild.select=remeasure", "rebuild.min_occupancy=0",
                   "rebuild.use=\"\""}};
    for (const Cure* cure : all_cures())
        policy.assignments.push_back(fmt::format("{}=true", cure->switch_key));
    return policy;
}

KernelKey key_of(const log::Kernel& record, bool with_module) {
    return {record.name, record.device == "unknown" ? record.device_name : record.device,
            with_module ? record.module_hash : ""};
}

// One kernel in one run, over all of its ranks and specialisations.
struct Sighting {
    std::vector<const KernelRow*> rows;

    double sum(std::uint64_t log::Launches::*field) const {
        double total = 0;
        for (const KernelRow* row : rows) total += static_cast<double>(row->launches.*field);
        return total;
    }

    bool still_spills() const { return std::ranges::any_of(rows, &KernelRow::still_spills); }

    // Returns the builds that could run, the simplest first, and none that equals a simpler one.
    std::vector<log::Candidate> good_builds() const {
        std::vector<log::Candidate> all;
        for (const KernelRow* row : rows)
            std::ranges::copy(row->candidates, std::back_inserter(all));
        std::ranges::stable_sort(all, {}, [](const log::Candidate& each) {
            return Recipe::of_label(each.build).steps.size();
        });
        std::vector<log::Candidate> good;
        for (const log::Candidate& each : all) {
            const bool is_new = std::ranges::none_of(good, [&](const log::Candidate& known) {
                return known.build == each.build || known.figures == each.figures;
            });
            if (is_new && (each.outcome == "chosen" || each.outcome == "beaten"))
                good.push_back(each);
        }
        return good;
    }
};

void require_real_times(const Job& job) {
    if (job.simulated) {
        throw CommandError("cannot tune: the driver is simulated, so its timestamps mean nothing");
    }
    if (job.processes == 0) {
        throw CommandError(
            "cannot tune: no Level Zero call was seen; a job on other nodes needs a shared "
            "--log-dir");
    }
    if (totals_of(job.kernels).launches == 0) {
        throw CommandError("cannot tune: the application launched no kernel");
    }
    const auto timed = [](const KernelRow& row) { return row.launches.device_time_ns > 0; };
    if (std::ranges::any_of(job.kernels, timed)) return;
    for (const auto& [note, count] : job.notes) {
        if (note.reason == "timing_failed") throw CommandError("cannot tune: " + note.detail);
    }
    throw CommandError("cannot tune: the driver gave no device time for any launch");
}

class Experiment {
public:
    Experiment(Runner& runner, const Config& config) : runner_(runner), config_(config) {}

    // Returns whether that has settled every kernel. If the run fails, the policies will tell why.
    bool race() {
        const std::optional<Job> job = runner_.run(all_cures_policy("enforce"), "race");
        if (!job) return false;
        require_real_times(*job);
        result_.devices = job->devices;
        find_namesakes(*job);
        bool is_settled = true;
        for (const auto& [key, seen] : sightings(*job)) {
            if (!seen.still_spills() && std::ranges::none_of(seen.rows, &KernelRow::spilled))
                continue;
            TunedKernel kernel = describe(*job, seen);
            if (take_race_results(seen.rows, kernel)) {
                raced_[key] = std::move(kernel);
            } else {
                is_settled = false;
            }
        }
        return is_settled;
    }

    // The builds are only observed here, so none of them can make the application fail.
    void survey() {
        const Job first = *run(original_, "survey");
        require_real_times(first);
        result_.devices = first.devices;
        choose_kernels(first);
        if (result_.kernels.empty()) return;
        runner_.set_rules(rules_for(original_));
        const Job job = runner_.run(all_cures_policy("observe"), "survey").value_or(Job{});
        for (const auto& [key, seen] : sightings(job)) {
            const auto kernel = result_.kernels.find(key);
            if (kernel != result_.kernels.end()) add_contenders(seen, kernel->second.contenders);
        }
    }

    void time_round(unsigned round, unsigned repeats) {
        std::vector<std::string> builds;
        for (const auto& [key, kernel] : result_.kernels) {
            for (const Contender& each : kernel.contenders) {
                if (kernel.contenders.size() > 1 && std::ranges::count(builds, each.build) == 0)
                    builds.push_back(each.build);
            }
        }
        for (std::size_t i = 0; i < builds.size(); ++i) {
            const std::string& build = builds[(i + round) % builds.size()];
            if (const auto job = run(build, fmt::format("round {}/{}", round + 1, repeats)))
                add_times(*job, build);
        }
    }

    Measurements finish() && {
        result_.kernels.merge(raced_);
        return std::move(result_);
    }

private:
    // A build under which the application fails even once is out, with all that it has measured.
    std::optional<Job> run(const std::string& build, const std::string& stage) {
        runner_.set_rules(fmt::format("\n[[rule]]\nmatch.kernel = \"*\"\nrebuild.use = \"{}\"\n{}",
                                      original_, rules_for(build)));
        std::optional<Job> job = runner_.run({build}, stage);
        if (job) return job;
        if (build == original_) {
            throw CommandError("cannot tune: the application fails with no kernel rebuilt");
        }
        result_.failed.push_back(build);
        for (auto& [key, kernel] : result_.kernels) {
            std::erase_if(kernel.contenders, [&](auto& each) { return each.build == build; });
        }
        return std::nullopt;
    }

    std::map<KernelKey, Sighting> sightings(const Job& job) const {
        std::map<KernelKey, Sighting> all;
        for (const KernelRow& row : job.kernels) {
            if (row.launches.launches == 0) continue;
            const bool ambiguous = ambiguous_.contains(key_of(row.record, false));
            all[key_of(row.record, ambiguous)].rows.push_back(&row);
        }
        return all;
    }

    void find_namesakes(const Job& job) {
        std::map<KernelKey, std::string> modules;
        for (const KernelRow& row : job.kernels) {
            const std::string& hash = row.record.module_hash;
            const auto known = modules.emplace(key_of(row.record, false), hash).first;
            if (known->second != hash) ambiguous_.insert(known->first);
        }
    }

    TunedKernel describe(const Job& job, const Sighting& seen) const {
        TunedKernel kernel{.max_group_size = promised_group(job, seen),
                           .total_time_ns = seen.sum(&log::Launches::device_time_ns)};
        note_groups(kernel, seen);
        return kernel;
    }

    void choose_kernels(const Job& job) {
        find_namesakes(job);
        for (const auto& [key, seen] : sightings(job)) {
            if (!seen.still_spills() || raced_.contains(key)) continue;
            TunedKernel& kernel = result_.kernels[key] = describe(job, seen);
            const log::Kernel& record = seen.rows.front()->record;
            kernel.contenders.push_back(
                {original_, spill_text(record.before, record.spill_rounded)});
        }
    }

    static void note_groups(TunedKernel& kernel, const Sighting& seen) {
        for (const KernelRow* row : seen.rows) {
            kernel.max_group_size = std::max(kernel.max_group_size, row->launches.max_group_items);
            for (const log::GroupCount& group : row->launches.groups) {
                const auto same = [&](auto& known) {
                    return group_text(known) == group_text(group);
                };
                if (std::ranges::none_of(kernel.groups, same)) kernel.groups.push_back(group);
            }
        }
    }

    std::uint32_t promised_group(const Job& job, const Sighting& seen) const {
        const log::Kernel& record = seen.rows.front()->record;
        const DeviceInfo device{.family = record.device,
                                .name = record.device_name,
                                .pci_id = record.device_id,
                                .driver_version = record.driver_version};
        std::uint32_t items = 0;
        std::set<std::string> names = job.apps;
        names.insert(job.scripts.begin(), job.scripts.end());
        for (const std::string& app : names) {
            const Subject subject{app, &device, record.module_hash, {&record.name, 1}};
            items = std::max(items, config_.resolve(subject).settings.max_group_size);
        }
        return items;
    }

    // Gives the build to each kernel that has it. A move to local memory needs the group size.
    std::string rules_for(const std::string& build) const {
        std::string rules;
        for (const auto& [key, kernel] : result_.kernels) {
            rules += fmt::format("\n[[rule]]\n{}\nmax_group_size = {}\n", key.match(),
                                 kernel.max_group_size);
            if (std::ranges::count(kernel.contenders, build, &Contender::build) != 0)
                rules += fmt::format("rebuild.use = {}\n", toml_string(build));
        }
        return rules;
    }

    static void add_contenders(const Sighting& seen, std::vector<Contender>& contenders) {
        const bool is_rounded = seen.rows.front()->record.spill_rounded;
        for (const log::Candidate& each : seen.good_builds())
            contenders.push_back({each.build, spill_text(each.figures, is_rounded)});
    }

    // A build that every launch has passed by gets no time.
    void add_times(const Job& job, const std::string& build) {
        for (const auto& [key, seen] : sightings(job)) {
            const auto kernel = result_.kernels.find(key);
            const double time_ns = seen.sum(&log::Launches::device_time_ns);
            const bool has_run =
                build == original_ || seen.sum(&log::Launches::rebuilt_launches) > 0;
            if (kernel == result_.kernels.end() || time_ns == 0 || !has_run) continue;
            for (Contender& contender : kernel->second.contenders) {
                if (contender.build != build) continue;
                contender.times_ns.push_back(time_ns / seen.sum(&log::Launches::timed_launches));
            }
        }
    }

    const std::string original_ = Recipe{}.label();
    Runner& runner_;
    const Config& config_;
    std::set<KernelKey> ambiguous_;
    TunedKernels raced_;
    Measurements result_;  // with the other kernels
};

}  // namespace

std::string KernelKey::match() const {
    return fmt::format("match = {{ device = {}, {}kernel = {} }}",
                       toml_string(glob_literal(device)),
                       module.empty() ? "" : fmt::format("module = {}, ", toml_string(module)),
                       toml_string(glob_literal(name)));
}

Measurements measure(Runner& runner, const Config& config, unsigned repeats) {
    Experiment experiment(runner, config);
    if (experiment.race()) return std::move(experiment).finish();
    experiment.survey();
    for (unsigned round = 0; round < repeats; ++round) experiment.time_round(round, repeats);
    return std::move(experiment).finish();
}

}  // namespace zeshim::cli
