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

std::string accesses_text(const Tally& tally) {
    const std::uint32_t of_private = tally.private_memory.accesses();
    return fmt::format("{}, {}{}", counted(tally.spills.stores, "store"),
                       counted(tally.spills.loads, "fill"),
                       of_private == 0 ? "" : ", " + counted(of_private, "private access"));
}

// The builds that a view sets side by side.
struct Sides {
    Sides(const KernelRow& row, const Builds& builds)
        : before(builds.before ? &*builds.before : nullptr),
          after(builds.after && !(before != nullptr && row.is_unused()) ? &*builds.after
                                                                        : nullptr) {}

    const Profile* before;
    const Profile* after;
};

class Plot {
public:
    Plot(const Profile& build, std::uint32_t top)
        : build_(build),
          code_(build.listing),
          top_(top),
          columns_(std::min(most_columns, code_.live.size())) {}

    // One unit is a column across and a register up. Accesses have three rows below the axis.
    std::string markup(std::uint32_t registers) const {
        return fmt::format(
            R"(<svg viewBox="0 0 {0} {1}" preserveAspectRatio="none" role="img" aria-label="Live registers along the code">)"
            R"({2}<path class="live" d="{3}"/><path class="limit" d="M0 {4}h{0}"/>)"
            R"(<path class="store" d="{5}"/><path class="fill" d="{6}"/><path class="private" d="{7}"/></svg>)",
            columns_, top_ + 3 * row_height() + 2, loops(), outline(), top_ - registers, ticks(0),
            ticks(1), ticks(2));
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

    // Saves across calls have none.
    static std::optional<std::uint32_t> row_of(const machine::Access& access) {
        if (access.kind == machine::AccessKind::spill) return access.is_store ? 0 : 1;
        return access.kind == machine::AccessKind::private_memory ? std::optional(2U)
                                                                  : std::nullopt;
    }

    std::string ticks(std::uint32_t row) const {
        std::set<std::size_t> marked;
        for (const machine::Access& access : code_.accesses) {
            if (row_of(access) == row) marked.insert(column_of(code_.position_of(access.offset)));
        }
        std::string path;
        for (const std::size_t column : marked) {
            path += fmt::format("M{} {}h.8v{}h-.8z", column, top_ + 2 + row * row_height(),
                                row_height() - 1);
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
                R"(<rect class="loop" x="{}" width="{}" height="100%"><title>Loop {}: {}</title></rect>)",
                column_of(loop->first), column_of(loop->last) - column_of(loop->first) + 1,
                loop - build_.loops.data() + 1, accesses_text(*loop));
        }
        return markup;
    }

    const Profile& build_;
    const machine::Listing& code_;
    std::uint32_t top_;
    std::size_t columns_;
};

// Both builds have one scale.
std::string plots(const log::Kernel& record, const Sides& builds) {
    std::uint32_t most =
        std::min(std::max(record.before.registers.value_or(0),
                          builds.after != nullptr ? record.after.registers.value_or(0) : 0),
                 1024U);
    for (const Profile* build : {builds.before, builds.after})
        most = std::max({most, 64U, build != nullptr ? build->total.peak_live : 0});
    const auto figure = [&](const Profile* build, const std::string& name, const Figures& figures) {
        if (build == nullptr) return std::string();
        const Tally& total = build->total;
        return fmt::format(
            "<figure><figcaption><b>{}</b> {}</figcaption>{}</figure>", escaped(name),
            fmt::format("{} of {} registers, SIMD{}, {}; {}, {} in loops", total.peak_live,
                        figure_text(figures.registers), figure_text(figures.simd),
                        counted(build->listing.live.size(), "instruction"), accesses_text(total),
                        with_commas(total.in_loops())),
            Plot(*build, most + most / 16)
                .markup(std::min(figures.registers.value_or(most), most)));
    };
    return fmt::format(R"(<div class="plots">{}{}</div><p class="keys">{}{}{}{}{}{}</p>)",
                       figure(builds.before, "original", record.before),
                       figure(builds.after, record.build, record.after),
                       colour_key("live", "live registers"), colour_key("limit", "limit"),
                       colour_key("loop", "loop"), colour_key("store", "spill store"),
                       colour_key("fill", "fill"), colour_key("private", "private access"));
}

struct AnnotatedLine {
    const LineTally* before = nullptr;
    const LineTally* after = nullptr;
    std::size_t rank = 0;  // of the hottest line that it stands near
};
using FileLine = std::pair<std::string, std::uint32_t>;
using AnnotatedSource = std::map<FileLine, AnnotatedLine>;

// The hottest lines, and a little around each.
AnnotatedSource annotate(const Sides& builds, SourceFiles& sources) {
    AnnotatedSource shown;
    const Profile& first = builds.before != nullptr ? *builds.before : *builds.after;
    std::size_t rank = 0;
    for (const LineTally* line : hottest_first(first.lines, first)) {
        if (shown.size() >= most_source_lines) break;
        const auto [file, number] = line->source;
        for (std::uint32_t near = number - std::min(number - 1, context_lines),
                           left = 2 * context_lines + 1;
             left > 0; ++near, --left) {
            if (near == number || sources.line(first.files[file], near))
                shown.try_emplace({first.files[file], near}, AnnotatedLine{.rank = rank});
        }
        ++rank;
    }
    for (const auto& [build, side] : {std::pair(builds.before, &AnnotatedLine::before),
                                      std::pair(builds.after, &AnnotatedLine::after)}) {
        if (build == nullptr) continue;
        for (const LineTally& line : build->lines) {
            const auto found = shown.find({build->files[line.source.file], line.source.line});
            if (found != shown.end()) found->second.*side = &line;
        }
    }
    return shown;
}

// Lines that follow each other in a file.
struct Passage {
    std::vector<const AnnotatedSource::value_type*> lines;
    std::size_t rank = SIZE_MAX;  // of its hottest
};

std::vector<Passage> hottest_passages_first(const AnnotatedSource& shown) {
    std::vector<Passage> passages;
    FileLine next;
    for (const auto& line : shown) {
        if (line.first != next) passages.emplace_back();
        passages.back().lines.push_back(&line);
        passages.back().rank = std::min(passages.back().rank, line.second.rank);
        next = {line.first.first, line.first.second + 1};
    }
    std::ranges::sort(passages, {}, &Passage::rank);
    return passages;
}

std::string tally_titles(const Profile* build, const char* side) {
    if (build == nullptr) return {};
    return fmt::format("<th>Live{}<th>Stores / fills{}", side,
                       build->total.private_memory.accesses() > 0 ? " / private" : "");
}

std::string tally_cells(const LineTally* line, const Profile* build) {
    if (build == nullptr) return {};
    if (line == nullptr) return "<td><td>";
    if (line->accesses() == 0) return fmt::format("<td>{}<td>", line->peak_live);
    const std::string of_private = build->total.private_memory.accesses() > 0
                                       ? fmt::format(" / {}", line->private_memory.accesses())
                                       : "";
    return fmt::format(R"(<td>{}<td class="hot" style="--share:{:.2f}">{} / {}{})", line->peak_live,
                       build->share_of(*line), line->spills.stores, line->spills.loads, of_private);
}

std::string source_table(const KernelRow& row, const Sides& builds, SourceFiles& sources) {
    const AnnotatedSource shown = annotate(builds, sources);
    if (shown.empty()) return element("p", "It has no source lines. " + how_to_get_lines(row));
    std::string markup = fmt::format(
        R"(<div class="scroll"><table class="source"><thead><tr>{}{}<th>Line<th>Source, hottest first<tbody>)",
        tally_titles(builds.before, builds.after != nullptr ? ", before" : ""),
        tally_titles(builds.after, ", after"));
    std::string_view previous_file;
    for (const Passage& passage : hottest_passages_first(shown)) {
        const std::string& file = passage.lines.front()->first.first;
        const char* gap = file == previous_file ? R"( class="gap")" : "";
        if (std::exchange(previous_file, file) != file)
            markup += fmt::format(R"(<tr><th colspan="6">{})", escaped(shown_path(file)));
        for (const auto* line : passage.lines) {
            const std::uint32_t number = line->first.second;
            markup += fmt::format("<tr{}>{}{}<td>{}<td><code>{}</code>\n", std::exchange(gap, ""),
                                  tally_cells(line->second.before, builds.before),
                                  tally_cells(line->second.after, builds.after), number,
                                  escaped(sources.line(file, number).value_or("")));
        }
    }
    return markup + "</table></div>";
}

std::string remarks(const KernelRow& row, const Builds& builds, const Job& job) {
    auto [sentences, rule] = advice_for(row, job.device_of(row));
    std::vector<Section::Item> items{{"Advice", std::move(sentences), std::move(rule)},
                                     {"To keep the cure without zeshim", source_changes(row, job)},
                                     {"Variables known to be spilled"},
                                     {"Builds tried"},
                                     {"Private arrays"},
                                     {"Whole name"}};
    if (row.name != row.short_name) items.back().lines = {row.name};
    if (builds.before && !builds.before->spilled_variables.empty()) {
        std::vector<std::string> names;
        for (const auto& variable : builds.before->spilled_variables)
            names.push_back(variable.name);
        items[2].lines = {joined(names, ", ")};
    }
    if (builds.before) {
        for (const NamedTally* array : hottest_first(builds.before->arrays, *builds.before)) {
            items[4].lines.push_back(fmt::format("{}: {}, {} in loops", array->name,
                                                 counted(array->accesses(), "access"),
                                                 with_commas(array->in_loops())));
        }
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
        markup +=
            fmt::format("<details id=\"{}\"{}><summary><b>{}</b> {}</summary>{}{}{}</details>\n",
                        view_id(i), is_first ? " open" : "", escaped(row.short_name),
                        escaped(fmt::format("on {}, {}", row.record.device, row.outcome())),

                        plots(row.record, {row, builds}), source_table(row, {row, builds}, sources),
                        remarks(row, builds, report.job));
    }
    for (const auto& [problem, count] : problems)
        markup += element("p", fmt::format("For {}: {}", counted(count, "kernel"), problem));
    return markup.empty()
               ? ""
               : fmt::format("<section id=\"views\"><h2>Each kernel</h2>{}</section>\n", markup);
}

}  // namespace zeshim::cli
