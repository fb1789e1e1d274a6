#include "cli/output/kernel_view.hpp"

#include <map>

#include "analysis/advice.hpp"
#include "analysis/source_changes.hpp"
#include "analysis/source_files.hpp"
#include "cli/output/explanation.hpp"
#include "cli/output/markup.hpp"

namespace zeshim::cli {
namespace {

// A plot has this many columns at most, so that a page's size follows the number of its kernels.
constexpr std::size_t most_columns = 240;
constexpr std::size_t most_loops = 24;
constexpr std::size_t most_source_lines = 120;
constexpr std::uint32_t context_lines = 2;

class Plot {
public:
    Plot(const Profile& build, std::uint32_t top)
        : build_(build),
          code_(build.listing),
          top_(top),
          columns_(std::min(most_columns, code_.live.size())) {}

    // One unit is a column across and a register up. Accesses have two rows below the axis.
    std::string markup(std::uint32_t registers) const {
        return fmt::format(
            R"(<svg viewBox="0 0 {0} {1}" preserveAspectRatio="none" role="img" aria-label="Live registers along the code">)"
            R"({2}<path class="live" d="{3}"/><path class="limit" d="M0 {4}h{0}"/>)"
            R"(<path class="store" d="{5}"/><path class="fill" d="{6}"/></svg>)",
            columns_, top_ + 2 * row_height() + 2, loops(), outline(), top_ - registers,
            ticks(true), ticks(false));
    }

private:
    std::size_t column_of(std::size_t position) const {
        return position * columns_ / code_.live.size();
    }
    std::uint32_t row_height() const { return top_ / 14; }

    std::string outline() const {
        std::vector<std::uint32_t> peaks(columns_);
        for (std::size_t i = 0; i < code_.live.size(); ++i)
            peaks[column_of(i)] = std::max(peaks[column_of(i)], code_.live[i]);
        std::string path = fmt::format("M0 {}", top_);
        for (std::size_t i = 0; i < columns_; ++i) {
            if (i == 0 || peaks[i] != peaks[i - 1])
                path += fmt::format("H{}V{}", i, top_ - peaks[i]);
        }
        return path + fmt::format("H{}V{}", columns_, top_);
    }

    std::string ticks(bool of_stores) const {
        std::set<std::size_t> marked;
        for (const machine::Access& access : code_.accesses) {
            if (access.is_store == of_stores)
                marked.insert(column_of(code_.position_of(access.offset)));
        }
        std::string path;
        for (const std::size_t column : marked) {
            path += fmt::format("M{} {}h.8v{}h-.8z", column,
                                top_ + 2 + (of_stores ? 0 : row_height()), row_height() - 1);
        }
        return path;
    }

    std::string loops() const {
        std::vector<const LoopTally*> shown;
        for (const LoopTally& loop : build_.loops) shown.push_back(&loop);
        std::ranges::stable_sort(shown, std::greater{},
                                 [](const LoopTally* loop) { return loop->last - loop->first; });
        shown.resize(std::min(shown.size(), most_loops));
        std::string markup;
        for (const LoopTally* loop : shown) {
            markup += fmt::format(
                R"(<rect class="loop" x="{}" width="{}" height="100%"><title>Loop {}: {}, {}</title></rect>)",
                column_of(loop->first), column_of(loop->last) - column_of(loop->first) + 1,
                loop - build_.loops.data() + 1, counted(loop->stores, "store"),
                counted(loop->fills, "fill"));
        }
        return markup;
    }

    const Profile& build_;
    const machine::Listing& code_;
    std::uint32_t top_;
    std::size_t columns_;
};

// Both builds have one scale.
std::string plots(const log::Kernel& record, const Builds& builds) {
    std::uint32_t most = std::min(
        std::max(record.before.registers.value_or(0), record.after.registers.value_or(0)), 1024U);
    for (const auto* build : {&builds.before, &builds.after})
        most = std::max({most, 64U, *build ? (*build)->total.peak_live : 0});
    const auto figure = [&](const std::optional<Profile>& build, const std::string& name,
                            const Figures& figures) {
        if (!build) return std::string();
        const Tally& total = build->total;
        return fmt::format(
            "<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>", escaped(name),
            fmt::format("{} of {} registers, SIMD{}, {}; {}, {}, {} in loops", total.peak_live,
                        figure_text(figures.registers), figure_text(figures.simd),
                        counted(build->listing.live.size(), "instruction"),
                        counted(total.stores, "store"), counted(total.fills, "fill"),
                        with_commas(total.in_loops)),
            Plot(*build, most + most / 16)
                .markup(std::min(figures.registers.value_or(most), most)));
    };
    return fmt::format(R"(<div class="plots">{}{}</div><p class="keys">{}{}{}{}{}</p>)",
                       figure(builds.before, "original", record.before),
                       figure(builds.after, record.build, record.after),
                       colour_key("live", "live registers"), colour_key("limit", "limit"),
                       colour_key("loop", "loop"), colour_key("store", "spill store"),
                       colour_key("fill", "fill"));
}

struct AnnotatedLine {
    const LineTally* before = nullptr;
    const LineTally* after = nullptr;
};
using AnnotatedSource = std::map<std::pair<std::string, std::uint32_t>, AnnotatedLine>;

// The hottest lines, and a little around each.
AnnotatedSource annotate(const Builds& builds, SourceFiles& sources) {
    const std::array sides{std::pair(&builds.before, &AnnotatedLine::before),
                           std::pair(&builds.after, &AnnotatedLine::after)};
    AnnotatedSource shown;
    const Profile& first = builds.before ? *builds.before : *builds.after;
    for (const LineTally* line : hottest_first(first.lines, first)) {
        if (shown.size() >= most_source_lines) break;
        const auto [file, number] = line->source;
        for (std::uint32_t near = number - std::min(number - 1, context_lines),
                           left = 2 * context_lines + 1;
             left > 0; ++near, --left) {
            if (near == number || sources.line(first.files[file], near))
                shown[{first.files[file], near}];
        }
    }
    for (const auto& [build, side] : sides) {
        if (!*build) continue;
        for (const LineTally& line : (*build)->lines) {
            const auto found = shown.find({(*build)->files[line.source.file], line.source.line});
            if (found != shown.end()) found->second.*side = &line;
        }
    }
    return shown;
}

std::string tally_cells(const LineTally* line, const std::optional<Profile>& build) {
    if (!build) return {};
    if (line == nullptr) return "<td><td>";
    if (line->accesses() == 0) return fmt::format("<td>{}<td>", line->peak_live);
    return fmt::format(R"(<td>{}<td class="hot" style="--share:{:.2f}">{} / {})", line->peak_live,
                       build->share_of(*line), line->stores, line->fills);
}

std::string source_table(const KernelRow& row, const Builds& builds, SourceFiles& sources) {
    const AnnotatedSource shown = annotate(builds, sources);
    if (shown.empty()) return element("p", "It has no source lines. " + how_to_get_lines(row));
    const auto titles = [](const std::optional<Profile>& build, const char* side) {
        return build ? fmt::format("<th>Live{}<th>Stores / fills", side) : "";
    };
    std::string markup = fmt::format(
        R"(<div class="scroll"><table class="source"><thead><tr>{}{}<th>Line<th>Source<tbody>)",
        titles(builds.before, builds.after ? ", before" : ""), titles(builds.after, ", after"));
    std::pair<std::string, std::uint32_t> previous;
    for (const auto& [place, line] : shown) {
        const auto& [file, number] = place;
        if (file != previous.first)
            markup += fmt::format(R"(<tr><th colspan="6">{})", escaped(shown_path(file)));
        markup += fmt::format(
            "<tr{}>{}{}<td>{}<td><code>{}</code>\n",
            file == previous.first && number > previous.second + 1 ? R"( class="gap")" : "",
            tally_cells(line.before, builds.before), tally_cells(line.after, builds.after), number,
            escaped(sources.line(file, number).value_or("")));
        previous = place;
    }
    return markup + "</table></div>";
}

std::string remarks(const KernelRow& row, const Builds& builds, const Job& job) {
    auto [sentences, rule] = advice_for(row, job.device_of(row));
    std::vector<Section::Item> items{{"Advice", std::move(sentences), std::move(rule)},
                                     {"To keep the cure without zeshim", source_changes(row)},
                                     {"Variables known to be spilled"},
                                     {"Builds tried"}};
    if (builds.before && !builds.before->spilled_variables.empty()) {
        std::vector<std::string> names;
        for (const auto& variable : builds.before->spilled_variables)
            names.push_back(variable.name);
        items[2].lines = {joined(names, ", ")};
    }
    for (const log::Candidate& candidate : row.candidates)
        items[3].lines.push_back(candidate_text(candidate, row, job));
    std::string markup;
    for (const Section::Item& item : items) markup += item.lines.empty() ? "" : item_markup(item);
    return fmt::format("<dl>{}</dl>", markup);
}

}  // namespace

bool has_view(const Report& report, std::size_t row) {
    return row < report.builds.size() && (report.builds[row].before || report.builds[row].after);
}

std::string view_id(std::size_t row) { return fmt::format("k{}", row + 1); }

std::string kernel_views(const Report& report) {
    SourceFiles sources;
    std::string markup;
    std::map<std::string, std::size_t> problems;
    for (std::size_t i = 0; i < report.builds.size(); ++i) {
        const KernelRow& row = report.rows[i];
        const Builds& builds = report.builds[i];
        if (!builds.problem.empty()) ++problems[builds.problem];
        if (!has_view(report, i)) continue;
        const bool is_first = markup.empty();
        markup += fmt::format(
            "<details id=\"{}\"{}><summary><b>{}</b> {}</summary>{}{}{}{}</details>\n", view_id(i),
            is_first ? " open" : "", escaped(row.short_name),
            escaped(fmt::format("on {}, {}", row.record.device, row.outcome())),
            row.name == row.short_name ? "" : element("p", shortened(printable(row.name), 400)),
            plots(row.record, builds), source_table(row, builds, sources),
            remarks(row, builds, report.job));
    }
    for (const auto& [problem, count] : problems)
        markup += element("p", fmt::format("For {}: {}", counted(count, "kernel"), problem));
    return markup.empty()
               ? ""
               : fmt::format("<section id=\"views\"><h2>Each kernel</h2>{}</section>\n", markup);
}

}  // namespace zeshim::cli
