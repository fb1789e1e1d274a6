#include "cli/commands/tune/experiment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "cli/command.hpp"
#include "cli/commands/tune/race_results.hpp"
#include "cli/output/terminal.hpp"

namespace zeshim::cli {
namespace {

constexpr const Policy& baseline = tuning_policies[0];
constexpr Policy all_cures{"all cures", true, true, true, true};

bool includes(const Policy& wider, const Policy& base) {
    return (wider.large_grf || !base.large_grf) && (wider.narrow_simd || !base.narrow_simd) &&
           (wider.private_to_slm || !base.private_to_slm);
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

    Contender contender(const Policy& policy) const {
        Contender result{&policy};
        std::set<std::string> builds;
        const KernelRow* worst = rows.front();
        for (const KernelRow* row : rows) {
            if (row->launched().spill_bytes > worst->launched().spill_bytes) worst = row;
            const bool rebuilt = row->rebuilt_launches() > 0;
            builds.insert(rebuilt ? row->record.build : "original");
            result.needs_group_size |=
                rebuilt && !row->record.required_group_items &&
                (row->record.method == "module" || row->record.build.ends_with("slm"));
        }
        result.build = joined({builds.begin(), builds.end()}, "/");
        result.spill = spill_text(worst->launched(), worst->record.spill_rounded);
        return result;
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
        const std::optional<Job> job = runner_.run(all_cures, "race");
        if (!job) return false;
        require_real_times(*job);
        result_.devices = job->devices;
        find_namesakes(*job);
        const double min_occupancy = config_.resolve({}).settings.rebuild.min_occupancy;
        bool is_settled = true;
        for (const auto& [key, seen] : sightings(*job)) {
            if (!seen.still_spills() && std::ranges::none_of(seen.rows, &KernelRow::spilled))
                continue;
            TunedKernel kernel = describe(*job, seen);
            if (take_race_results(seen.rows, *job, min_occupancy, kernel)) {
                raced_[key] = std::move(kernel);
            } else {
                is_settled = false;
            }
        }
        return is_settled;
    }

    void survey() {
        const Job first = *run(baseline, "survey");
        require_real_times(first);
        result_.devices = first.devices;
        choose_kernels(first);
        state_group_sizes();
        if (result_.kernels.empty()) return;

        // The shim stops at a build with no spill, so adding to a full cure gives no new build.
        std::vector<Policy> full_cures;
        for (const Policy& policy : std::span(tuning_policies).subspan(1)) {
            if (std::ranges::any_of(full_cures,
                                    [&](auto& cure) { return includes(policy, cure); })) {
                continue;
            }
            const std::optional<Job> job = run(policy, "survey");
            if (job && !add_contenders(*job, policy)) full_cures.push_back(policy);
        }
    }

    void time_round(unsigned round, unsigned repeats) {
        std::vector<const Policy*> order;
        for (const Policy& policy : tuning_policies) {
            if (is_contested(policy)) order.push_back(&policy);
        }
        for (std::size_t i = 0; i < order.size(); ++i) {
            const Policy& policy = *order[(i + round) % order.size()];
            if (const auto job = run(policy, fmt::format("round {}/{}", round + 1, repeats))) {
                add_times(*job, policy);
            }
        }
    }

    Measurements finish() && {
        result_.kernels.merge(raced_);
        return std::move(result_);
    }

private:
    // A policy that fails even once is out, with all that it has measured.
    std::optional<Job> run(const Policy& policy, const std::string& stage) {
        std::optional<Job> job = runner_.run(policy, stage);
        if (job) return job;
        if (&policy == &baseline) {
            throw CommandError("cannot tune: the application fails with no kernel rebuilt");
        }
        result_.failed.push_back(&policy);
        for (auto& [key, kernel] : result_.kernels) {
            std::erase_if(kernel.contenders, [&](auto& each) { return each.policy == &policy; });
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
            kernel.contenders.push_back(seen.contender(baseline));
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
        for (const std::string& app : job.apps) {
            const Subject subject{app, &device, record.module_hash, {&record.name, 1}};
            items = std::max(items, config_.resolve(subject).settings.max_group_size);
        }
        return items;
    }

    // The move to local memory, and a module that is swapped whole, need them.
    void state_group_sizes() const {
        std::string rules;
        for (const auto& [key, kernel] : result_.kernels) {
            rules += fmt::format("\n[[rule]]\n{}\nmax_group_size = {}\n", key.match(),
                                 kernel.max_group_size);
        }
        runner_.set_rules(rules);
    }

    // Returns whether any kernel still spills.
    bool add_contenders(const Job& job, const Policy& policy) {
        bool spills = false;
        for (const auto& [key, seen] : sightings(job)) {
            const auto kernel = result_.kernels.find(key);
            if (kernel == result_.kernels.end()) continue;
            spills = spills || seen.still_spills();
            std::vector<Contender>& known = kernel->second.contenders;
            Contender contender = seen.contender(policy);
            if (std::ranges::count(known, contender.build, &Contender::build) == 0) {
                known.push_back(std::move(contender));
            }
        }
        return spills;
    }

    bool is_contested(const Policy& policy) const {
        return std::ranges::any_of(result_.kernels, [&](const auto& entry) {
            const std::vector<Contender>& all = entry.second.contenders;
            return all.size() > 1 && std::ranges::count(all, &policy, &Contender::policy) > 0;
        });
    }

    void add_times(const Job& job, const Policy& policy) {
        for (const auto& [key, seen] : sightings(job)) {
            const auto kernel = result_.kernels.find(key);
            const double time_ns = seen.sum(&log::Launches::device_time_ns);
            if (kernel == result_.kernels.end() || time_ns == 0) continue;
            const std::string build = seen.contender(policy).build;
            for (Contender& contender : kernel->second.contenders) {
                if (contender.policy != &policy || contender.build != build) continue;
                contender.times_ns.push_back(time_ns / seen.sum(&log::Launches::timed_launches));
            }
        }
    }

    Runner& runner_;
    const Config& config_;
    std::set<KernelKey> ambiguous_;
    TunedKernels raced_;
    Measurements result_;  // with the other kernels
};

}  // namespace

std::vector<std::string> Policy::assignments() const {
    std::vector<std::string> lines{R"(mode = "enforce")",
                                   fmt::format("large_grf.enabled = {}", large_grf),
                                   fmt::format("large_grf.narrow_simd = {}", narrow_simd),
                                   fmt::format("private_to_slm.enabled = {}", private_to_slm)};
    // Here the clock says whether it is worth the occupancy.
    if (private_to_slm) lines.emplace_back("rebuild.min_occupancy = 0");
    return lines;
}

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
