// The formats for programs: JSON and CSV.
#include "cli/output/data.hpp"

#include <fmt/core.h>

#include "analysis/advice.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/pressure.hpp"
#include "analysis/races.hpp"
#include "analysis/source_changes.hpp"
#include "base/text.hpp"
#include "cli/output/json.hpp"
#include "cli/output/report.hpp"
#include "cli/output/terminal.hpp"
#include "policies/choice/rank_test.hpp"

namespace zeshim::cli {
namespace {

// Scripts may read these by position, so a new one goes last.
constexpr std::string_view csv_columns =
    "demangled_name,kernel_id,name,module_hash,device,device_name,device_id,driver_version,"
    "decision,reason,detail,rules,applied,build,method,cache,error_code,cost_ms,"
    "spill_rounded,required_group_items,simd_fixed,before_registers,before_simd,"
    "before_spill_bytes,before_private_bytes,before_local_bytes,before_threads_per_eu,"
    "before_max_group_items,after_registers,after_simd,after_spill_bytes,after_private_bytes,"
    "after_local_bytes,after_threads_per_eu,after_max_group_items,launches,rebuilt_launches,"
    "fallback_launches,emulated_launches,groups,max_group_items,max_local_argument_bytes,"
    "timed_launches,device_time_ns,launched_build,launched_spill_bytes,before_occupancy,"
    "after_occupancy,occupancy,occupancy_limit,processes,ranks,ranks_disagree,advice,built_by,"
    "added_memory_bytes,shared_variables,binary_hash,asked_group_limit,asked_group_count,"
    "for_group_items,before_instructions,before_spill_stores,before_spill_fills,"
    "before_loop_spill_accesses,before_spill_traffic,after_instructions,after_spill_stores,"
    "after_spill_fills,after_loop_spill_accesses,after_spill_traffic,launched_loop_spill_accesses,"
    "launched_spill_traffic,before_peak_live_registers,after_peak_live_registers,before_binary,"
    "after_binary,simd_required,lockstep_sign,untried,array_bytes,smallest_array_bytes,"
    "short_name,peak_live_registers,pressure,width_lost,active_lanes,spill_matters,rule,"
    "source_changes,raced_launches,original_timed_launches,original_device_time_ns,"
    "rebuilt_timed_launches,rebuilt_device_time_ns,race_outcome,language,answers_queries,"
    "miss,miss_detail,shared_cache,place,offered_keys,before_private_stores,"
    "before_private_loads,before_loop_private_accesses,before_private_traffic,before_stack_bytes,"
    "before_stack_accesses,after_private_stores,after_private_loads,after_loop_private_accesses,"
    "after_private_traffic,after_stack_bytes,after_stack_accesses,launched_loop_private_accesses,"
    "launched_private_traffic,launched_stack_bytes,builds_by_size,fills_device";

Json share_of(const std::optional<Occupancy>& occupancy) {
    return occupancy ? Json(occupancy->share) : Json();
}

Json json_of_candidates(const KernelRow& row, const log::Device* device) {
    Json candidates = Json::array();
    for (const log::Candidate& candidate : row.candidates) {
        Json& object = candidates.emplace_back(json_of(candidate));
        object["occupancy"] = share_of(occupancy_of(row, candidate.figures, device));
    }
    return candidates;
}

Json json_of_race(const log::Race& race) {
    Json builds = Json::array();
    const std::vector<std::vector<double>> times = times_of_main_shape(race);
    for (std::size_t i = 0; i < times.size(); ++i) {
        const bool is_timed = !times[i].empty();
        builds.push_back({{"build", race.contenders[i].build},
                          {"launches", times[i].size()},
                          {"median_ns", is_timed ? Json(median(times[i])) : Json()},
                          {"min_ns", is_timed ? Json(std::ranges::min(times[i])) : Json()},
                          {"max_ns", is_timed ? Json(std::ranges::max(times[i])) : Json()}});
    }
    return {{"outcome", race.outcome},
            {"winner", race.winner},
            {"cached", race.cached},
            {"builds", builds},
            {"from_items", json_of(race.from_items)}};
}

// The kernel record's own fields, then the launches record's, then what follows from them.
Json flat_kernel(const KernelRow& row, const Job& job) {
    const log::Device* const device = job.device_of(row);
    Json object{{"demangled_name", row.name}};
    object.update(json_of(row.record));
    object["decision"] = row.decision();
    Json launches = json_of(row.launches);
    for (const char* key : {"kernel_id", "name", "for_group_items"}) launches.erase(key);
    object.update(launches);
    const auto occupancy = occupancy_of(row, device);
    object["launched_build"] = row.launched_build();
    object["launched_spill_bytes"] = json_of(row.launched().spill_bytes);
    object["before_occupancy"] = share_of(occupancy_of(row, row.record.before, device));
    object["after_occupancy"] = share_of(occupancy_of(row, row.record.after, device));
    object["occupancy"] = share_of(occupancy);
    object["occupancy_limit"] = occupancy ? Json(code_of(occupancy->limit)) : Json();
    object["processes"] = row.processes;
    object["ranks"] = row.ranks.list();
    object["ranks_disagree"] = row.ranks_disagree;
    const Advice advice = advice_for(row, device);
    object["advice"] = advice.sentences;
    object["launched_loop_spill_accesses"] =
        json_of(row.launched().of_spill(&Figures::loop_spill_accesses));
    object["launched_spill_traffic"] = json_of(row.launched().of_spill(&Figures::spill_traffic));
    object["launched_loop_private_accesses"] = json_of(row.launched().loop_private_accesses);
    object["launched_private_traffic"] = json_of(row.launched().private_traffic);
    object["launched_stack_bytes"] = json_of(row.launched().stack_bytes);
    const std::optional<Weight> weight = weight_of_spill(row.launched());
    object["short_name"] = row.short_name;
    object["peak_live_registers"] = json_of(row.launched().peak_live_registers);
    object["pressure"] = json_of(pressure_band(row.launched()));
    object["width_lost"] = json_of(width_lost(row, device));
    object["active_lanes"] = json_of(active_lanes(row));
    object["spill_matters"] = weight ? Json(weight->grade) : Json();
    object["rule"] = advice.rule.empty() ? Json() : Json(joined(advice.rule, "\n") + '\n');
    object["source_changes"] = source_changes(row, job);
    object.erase("races");
    object["race_outcome"] = row.races.empty() ? Json() : Json(row.races.back().outcome);
    const std::optional<DeviceLoad> load = greatest_load(row, device);
    object["fills_device"] = load ? Json(load->fills_device()) : Json();
    return object;
}

Json json_of_gaps(const Gaps& gaps) {
    Json entries = Json::array();
    for (const auto& [code, detail, logs] : gaps.entries()) {
        entries.push_back({{"reason", code}, {"detail", detail}, {"logs", logs}});
    }
    return entries;
}

Json json_of_disagreement(const Disagreement& kernel) {
    Json sides = Json::array();
    for (const Disagreement::Side& side : kernel.sides) {
        sides.push_back({{"ranks", side.ranks.list()}, {"outcome", side.outcome}});
    }
    return {{"demangled_name", kernel.name},
            {"device", kernel.device},
            {"module_hash", kernel.module_hash},
            {"sides", sides}};
}

Json json_of_side(const KernelRow* row, const std::optional<Occupancy>& occupancy) {
    if (row == nullptr) return {};
    const Figures& figures = row->launched();
    return {{"name", row->record.name},
            {"device", row->record.device},
            {"module_hash", row->record.module_hash},
            {"driver_version", row->record.driver_version},
            {"decision", row->decision()},
            {"reason", row->record.reason},
            {"launched_build", row->launched_build()},
            {"spill_bytes", json_of(figures.spill_bytes)},
            {"spill_rounded", row->record.spill_rounded},
            {"registers", json_of(figures.registers)},
            {"simd", json_of(figures.simd)},
            {"launches", row->launches.launches},
            {"mean_time_ns", json_of(row->mean_time_ns())},
            {"loop_spill_accesses", json_of(figures.of_spill(&Figures::loop_spill_accesses))},
            {"spill_traffic", json_of(figures.of_spill(&Figures::spill_traffic))},
            {"instructions", json_of(figures.instructions)},
            {"occupancy", share_of(occupancy)},
            {"private_bytes", json_of(figures.private_bytes)},
            {"loop_private_accesses", json_of(figures.loop_private_accesses)},
            {"private_traffic", json_of(figures.private_traffic)},
            {"stack_bytes", json_of(figures.stack_bytes)}};
}

// A spreadsheet takes a cell that starts with one of "=+-@" for a formula, quoted or not.
std::string csv_text(const std::string& raw) {
    std::string shown = printable(raw);
    if (shown.find_first_of("=+-@") == shown.find_first_not_of(' ') && !shown.empty()) {
        shown = fmt::format("'{}", shown);
    }
    if (shown.find_first_of("\",;") == std::string::npos) return shown;
    std::string quoted = "\"";
    for (const char letter : shown) quoted.append(letter == '"' ? 2 : 1, letter);
    return quoted + '"';
}

std::string csv_cell(const Json& value) {
    if (value.is_null()) return {};
    if (value.is_string()) return csv_text(value.get<std::string>());
    if (value.is_array()) return csv_text(joined(value.get<std::vector<std::string>>(), " "));
    return value.dump();
}

}  // namespace

Json json_of_kernel(const KernelRow& row, const Job& job) {
    Json object = flat_kernel(row, job);
    object["candidates"] = json_of_candidates(row, job.device_of(row));
    object["race"] = row.races.empty() ? Json() : json_of_race(row.races.back());
    Json& races = object["races_by_size"] = Json::array();
    for (const log::Race& race : row.races) races.push_back(json_of_race(race));
    return object;
}

std::string render_json(const Report& report) {
    const Job& job = report.job;
    const auto as_record = [](const auto& record) { return json_of(record); };
    Document document;
    document.add("runs", json_of(job.runs));
    document.add("apps", json_of(job.apps));
    document.add("scripts", json_of(job.scripts));
    document.add("modes", json_of(job.modes));
    document.add("hosts", json_of(job.hosts));
    document.add("processes", job.processes);
    document.add("ranks", job.ranks.list());
    document.add("simulated", job.simulated);
    document.add("config_errors", json_of(job.config_errors));
    document.add("incomplete", json_of_gaps(job.gaps));
    document.add("failures", json_of(job.failures));
    document.add("unseen_kernels", json_of(job.unseen_kernels));
    document.add("totals", json_of(totals_of(job.kernels)));
    document.add_list("devices", job.devices, as_record);
    document.add_list("kernels", report.rows,
                      [&](const KernelRow& row) { return json_of_kernel(row, job); });
    document.add_list("disagreements", job.disagreements, json_of_disagreement);
    document.add("unmatched_rules", json_of(job.unmatched_rules));
    document.add_list("launch_paths", job.launch_paths, as_record);
    document.add_list("notes", job.notes, [](const CountedNote& counted) {
        Json object = json_of(counted.note);
        object["count"] = counted.count;
        return object;
    });
    document.add_list("skipped", job.skipped, as_record);
    return std::move(document).finish();
}

std::string render_csv(const Report& report) {
    std::string output = fmt::format("{}\n", csv_columns);
    const auto columns = split(csv_columns, ",");
    for (const KernelRow& row : report.rows) {
        Json object = flat_kernel(row, report.job);
        object["groups"] = Json::array();
        for (const log::GroupCount& group : row.launches.groups) {
            object["groups"].push_back(fmt::format("{}:{}", group_text(group), group.launches));
        }
        std::vector<std::string> cells;
        for (const std::string_view column : columns)
            cells.push_back(csv_cell(object.at(std::string(column))));
        output += joined(cells, ",") + '\n';
    }
    return output;
}

std::string render_json(const std::vector<KernelPair>& pairs) {
    const ComparisonTotals sums = totals_of(pairs);
    Json totals;
    for (const Change change : all_changes) {
        totals[std::string(name_of(change))] = sums.count(change);
    }
    totals["changed_decisions"] = sums.changed_decisions;
    totals["before_spill_bytes"] = sums.before_spill_bytes + sums.before_stack_bytes;
    totals["after_spill_bytes"] = sums.after_spill_bytes + sums.after_stack_bytes;
    totals["helped_at_a_cost"] = sums.helped_at_a_cost;
    totals["before_stack_bytes"] = sums.before_stack_bytes;
    totals["after_stack_bytes"] = sums.after_stack_bytes;
    totals["before_traffic"] = sums.before_traffic;
    totals["after_traffic"] = sums.after_traffic;

    Document document;
    document.add("totals", totals);
    document.add_list("kernels", pairs, [](const KernelPair& pair) {
        return Json{{"demangled_name", pair.either().name},
                    {"change", name_of(pair.change)},
                    {"decision_changed", pair.decision_changed()},
                    {"before", json_of_side(pair.before, pair.before_occupancy)},
                    {"after", json_of_side(pair.after, pair.after_occupancy)},
                    {"at_the_cost_of", pair.costs()},
                    {"short_name", pair.either().short_name}};
    });
    return std::move(document).finish();
}

}  // namespace zeshim::cli
