#include "analysis/saved_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "analysis/comparison.hpp"
#include "analysis/names.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"

namespace zeshim {
namespace {

using SavedJson = nlohmann::json;

// Readers refuse a greater version. New fields do not raise it.
constexpr std::uint32_t baseline_version = 1;
constexpr std::uint32_t report_version = 1;

struct BaselineLine {
    std::string kernel;  // for people
    std::string device;
    std::optional<std::uint32_t> spill;
    std::optional<std::uint32_t> loops;
    std::optional<std::uint32_t> traffic;
    std::optional<bool> rounded;
    std::optional<std::string> symbol;  // where it is not `kernel`
    std::optional<std::uint32_t> private_bytes;
    std::optional<std::uint32_t> private_loops;
    std::optional<std::uint32_t> private_traffic;

    bool operator==(const BaselineLine&) const = default;
    auto operator<=>(const BaselineLine&) const = default;
    ZESHIM_FIELDS(kernel, device, spill, loops, traffic, private_bytes, private_loops,
                  private_traffic, rounded, symbol)
};

// A field that is missing or null keeps its default, as in a log.
template <typename Value>
void read_saved(const SavedJson& json, Value& value) {
    if constexpr (requires { value.has_value(); }) {
        read_saved(json, value.emplace());
    } else if constexpr (std::is_unsigned_v<Value> && !std::is_same_v<Value, bool>) {
        if (!json.is_number_unsigned() ||
            json.get<std::uint64_t>() > std::numeric_limits<Value>::max())
            throw FormatError("expected a whole number in range");
        json.get_to(value);
    } else if constexpr (std::is_arithmetic_v<Value> || std::is_same_v<Value, std::string>) {
        json.get_to(value);
    } else if constexpr (requires { value.begin(); }) {
        if (!json.is_array()) throw FormatError("expected a list");
        for (const SavedJson& item : json) read_saved(item, value.emplace_back());
    } else {
        if (!json.is_object()) throw FormatError("expected an object");
        Value::fields(value, [&](const char* key, auto& field) {
            const auto found = json.find(key);
            try {
                if (found != json.end() && !found->is_null()) read_saved(*found, field);
            } catch (const FormatError& error) {
                throw FormatError(fmt::format("{}: {}", key, error.what()));
            }
        });
    }
}

// A report's kernel has the fields of both records.
struct ReportedKernel {
    log::Kernel record;
    log::Launches launches;

    static void fields(auto& self, auto&& field) {
        log::Kernel::fields(self.record, field);
        log::Launches::fields(self.launches, field);
    }
};

struct ReportedGap {
    std::string reason;

    ZESHIM_FIELDS(reason)
};

struct SavedReport {
    std::uint32_t version = 0;
    std::vector<std::string> runs;
    std::uint64_t processes = 0;
    std::vector<ReportedGap> incomplete;
    std::vector<log::Failure> failures;
    std::optional<std::uint64_t> unseen_kernels;
    std::vector<log::Device> devices;
    std::vector<ReportedKernel> kernels;

    ZESHIM_FIELDS(version, runs, processes, incomplete, failures, unseen_kernels, devices, kernels)
};

struct SavedBaseline {
    std::uint32_t zeshim_baseline = 0;
    std::string driver;
    std::vector<BaselineLine> kernels;

    ZESHIM_FIELDS(zeshim_baseline, driver, kernels)
};

void require_version(std::uint32_t version, std::uint32_t newest) {
    if (version > newest)
        throw FormatError(fmt::format("version {} needs a newer zeshim", version));
}

void add_report(const SavedJson& json, Job& job) {
    SavedReport report;
    read_saved(json, report);
    require_version(report.version, report_version);
    job.runs.insert(report.runs.begin(), report.runs.end());
    job.processes += report.processes;
    for (const ReportedGap& gap : report.incomplete)
        job.gaps.add(gap_of_note(gap.reason).value_or(Gap::unreadable));
    job.failures.insert(report.failures.begin(), report.failures.end());
    if (report.unseen_kernels)
        job.unseen_kernels = job.unseen_kernels.value_or(0) + *report.unseen_kernels;
    std::ranges::move(report.devices, std::back_inserter(job.devices));
    const bool has_launches = std::ranges::any_of(
        report.kernels, [](const ReportedKernel& each) { return each.launches.launches > 0; });
    std::vector<KernelRow> rows;
    for (ReportedKernel& kernel : report.kernels) {
        if (kernel.record.decision == "unused") kernel.record.decision = "rebuilt";
        rows.push_back({.record = std::move(kernel.record),
                        .launches = std::move(kernel.launches),
                        .launches_unknown = !has_launches});
    }
    name_kernels(rows);
    std::ranges::move(rows, std::back_inserter(job.kernels));
}

void add_baseline(const SavedJson& json, Job& job) {
    SavedBaseline baseline;
    read_saved(json, baseline);
    require_version(baseline.zeshim_baseline, baseline_version);
    for (const BaselineLine& line : baseline.kernels) {
        if (line.kernel.empty()) throw FormatError(R"(a line has no "kernel")");
        const Figures figures{.spill_bytes = line.spill,
                              .private_bytes = line.private_bytes,
                              .loop_spill_accesses = line.loops,
                              .spill_traffic = line.traffic,
                              .loop_private_accesses = line.private_loops,
                              .private_traffic = line.private_traffic};
        job.kernels.push_back(
            {.record = {.kernel_id = fmt::format("baseline {}", job.kernels.size()),
                        .name = line.symbol.value_or(line.kernel),
                        .device = line.device,
                        .driver_version = baseline.driver,
                        .spill_rounded = line.rounded.value_or(false),

                        .before = figures,
                        .after = figures},
             .name = line.kernel,
             .short_name = line.kernel,
             .launches_unknown = true});
    }
}

BaselineLine line_of(const KernelRow& row) {
    const Figures& figures = row.launched();
    BaselineLine line{
        .kernel = row.short_name, .device = row.record.device, .spill = figures.spill()};
    if (row.still_spills()) {
        line.loops = figures.loop_spill_accesses;
        line.traffic = figures.spill_traffic;
        if (row.record.spill_rounded) line.rounded = true;
    }
    if (figures.private_bytes > 0U) {
        line.private_bytes = figures.private_bytes;
        line.private_loops = figures.loop_private_accesses;
        line.private_traffic = figures.private_traffic;
    }

    if (std::string symbol = pairing_symbol(row.record.name); symbol != line.kernel)
        line.symbol = std::move(symbol);
    return line;
}

std::string json_text(const SavedJson& value) {
    return value.dump(-1, ' ', true, SavedJson::error_handler_t::replace);
}

std::string text_of(const BaselineLine& line) {
    std::vector<std::string> members;
    BaselineLine::fields(line, [&](const char* key, const auto& field) {
        SavedJson value;
        if constexpr (requires { field.has_value(); }) {
            if (!field) return;
            value = *field;
        } else {
            value = field;
        }
        members.push_back(fmt::format(R"("{}": {})", key, json_text(value)));
    });
    return fmt::format("  {{{}}}", joined(members, ", "));
}

}  // namespace

bool starts_saved_findings(std::string_view start) {
    const std::vector<std::string_view> words = split(start, "\xef\xbb\xbf \t\r\n\":");
    return words.size() > 1 && words[0] == "{" &&
           (words[1] == "version" || words[1] == "zeshim_baseline");
}

SavedKind add_saved_findings(std::string_view json, Job& job) try {
    const SavedJson document = SavedJson::parse(json.begin(), json.end());
    if (document.contains("zeshim_baseline")) {
        add_baseline(document, job);
        return SavedKind::baseline;
    }
    if (!document.contains("runs") || !document.contains("kernels"))
        throw FormatError("it is neither a baseline nor the JSON of `report` or `inspect`");
    add_report(document, job);
    return SavedKind::report;
} catch (const SavedJson::exception& error) {
    const std::string_view cause = error.what();  // "[json.exception.kind.id] cause"
    throw FormatError(std::string(cause.substr(cause.find(' ') + 1)));
}

std::string baseline_of(const Job& job) {
    std::vector<BaselineLine> lines;
    for (const KernelRow* row : worst_of_each_kernel(job)) lines.push_back(line_of(*row));
    std::sort(lines.begin(), lines.end());
    std::vector<std::string> texts;
    for (const BaselineLine& line : lines) texts.push_back(text_of(line));
    return fmt::format("{{\"zeshim_baseline\": {}, \"driver\": {}, \"kernels\": [\n{}\n]}}\n",
                       baseline_version, json_text(drivers_of(job)), joined(texts, ",\n"));
}

std::string drivers_of(const Job& job) {
    std::set<std::string> versions;
    for (const KernelRow& row : job.kernels) versions.insert(row.record.driver_version);
    versions.erase("");
    return joined({versions.begin(), versions.end()}, " and ");
}

}  // namespace zeshim
