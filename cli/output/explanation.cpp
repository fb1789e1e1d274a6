#include "cli/output/explanation.hpp"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "analysis/advice.hpp"
#include "analysis/occupancy.hpp"
#include "analysis/pressure.hpp"
#include "analysis/source_changes.hpp"
#include "analysis/source_files.hpp"
#include "base/short_name.hpp"
#include "cli/output/prose.hpp"
#include "cli/output/terminal.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {
namespace {

class Explainer {
public:
    explicit Explainer(const Explained& kernel)
        : kernel_(kernel), row_(kernel.row), record_(kernel.row.record) {}

    std::string run() && {
        const Builds& builds = kernel_.builds;
        const std::string groups = row_.ranks_disagree ? ", " + row_.ranks.described() : "";
        say(fmt::format("{} on {}{}: {}", row_.short_name, record_.device, groups, row_.outcome()),
            "");
        if (row_.name != row_.short_name) say(shortened(printable(row_.name), 300));
        output_ += '\n' + comparison();
        if (builds.before) locate("The original", *builds.before);
        if (row_.shows_after() && builds.after && builds.after->total.accesses() > 0)
            locate(record_.build, *builds.after);
        add_trials();
        add_advice();
        if (kernel_.with_listing && builds.before) list("the original", *builds.before);
        if (kernel_.with_listing && builds.after) list(record_.build, *builds.after);
        return std::move(output_);
    }

private:
    static constexpr auto right = Table::Align::right;

    void say(const std::string& text, std::string_view indent = "  ") {
        if (!text.empty()) output_ += wrapped(printable(text), indent, kernel_.width);
    }

    void print_table(Table& table, const std::vector<Table::Concession>& concessions,
                     const std::string& rest) {
        table.fit(kernel_.width - std::min<std::size_t>(kernel_.width / 2, 2), concessions);
        output_ += table.render("  ") + rest;
    }

    void open(const std::string& heading) {
        output_ += '\n';
        say(heading, "");
    }

    // With the peak that the code has told, where the run did not ask for it.
    static Figures completed(Figures figures, const std::optional<Profile>& build) {
        if (build) figures.peak_live_registers = build->total.peak_live;
        return figures;
    }

    std::string comparison() const {
        const Figures before = completed(record_.before, kernel_.builds.before);
        const Figures after =
            row_.shows_after() ? completed(record_.after, kernel_.builds.after) : before;
        Table table({{""}, {"original", right}, {printable(record_.build), right}});
        const auto add = [&](const char* title, const auto& text_of) {
            table.add({title, text_of(before), row_.shows_after() ? text_of(after) : ""});
        };
        const auto add_figure = [&](const char* title,
                                    std::optional<std::uint32_t> Figures::*figure) {
            if (before.*figure > 0U || after.*figure > 0U)
                add(title, [&](const Figures& each) { return figure_text(each.*figure); });
        };
        add("Spill, bytes",
            [&](const Figures& each) { return spill_text(each, record_.spill_rounded); });
        add_figure("  stores", &Figures::spill_stores);
        add_figure("  fills", &Figures::spill_fills);
        add_figure("  of these, in loops", &Figures::loop_spill_accesses);
        add_figure("  traffic", &Figures::spill_traffic);
        add_figure("Private memory, bytes", &Figures::private_bytes);
        add_figure("  stores", &Figures::private_stores);
        add_figure("  loads", &Figures::private_loads);
        add_figure("  of these, in loops", &Figures::loop_private_accesses);
        add_figure("  traffic", &Figures::private_traffic);
        add_figure("Call stack, bytes", &Figures::stack_bytes);
        add_figure("  saves and restores", &Figures::stack_accesses);
        add("Live registers", pressure_text);
        add_figure("Registers", &Figures::registers);
        add_figure("SIMD", &Figures::simd);
        add_figure("Instructions", &Figures::instructions);

        add_figure("Local, bytes", &Figures::local_bytes);
        add("Occupancy", [&](const Figures& each) {
            return occupancy_text(occupancy_of(row_, each, kernel_.job.device_of(row_)));
        });
        return table.render("  ");
    }

    static Table tally_table(std::vector<Table::Column> columns, const char* last = "") {
        columns.insert(columns.end(), {{"STORES", right},
                                       {"FILLS", right},
                                       {"PRIVATE", right},
                                       {"TRAFFIC", right},
                                       {"LIVE", right},
                                       {last}});
        return Table(std::move(columns));
    }

    static void add_tally(Table& table, std::vector<std::string> cells, const Tally& tally,
                          const Profile& build, std::string last = "") {
        const Tally& total = build.total;
        const bool spills = total.spills.accesses() > 0;
        cells.insert(
            cells.end(),
            {spills ? with_commas(tally.spills.stores) : "",
             spills ? with_commas(tally.spills.loads) : "",
             total.private_memory.accesses() > 0 ? with_commas(tally.private_memory.accesses())
                                                 : "",
             total.accesses() > 0 ? fmt::format("{:.0f}%", build.share_of(tally) * 100) : "",
             with_commas(tally.peak_live), std::move(last)});
        table.add(std::move(cells));
    }

    // Adds the first few, and says how many that leaves.
    template <typename Part>
    std::string add_hottest(const std::vector<Part>& parts, const Profile& build,
                            const auto& add) const {
        const std::vector<const Part*> sorted = hottest_first(parts, build);
        const std::size_t count =
            kernel_.top == 0 ? sorted.size() : std::min(sorted.size(), kernel_.top);
        for (const Part* part : std::span(sorted).first(count)) add(*part);
        return count == sorted.size() ? ""
                                      : fmt::format("  and {} more, which --top 0 shows\n",
                                                    with_commas(sorted.size() - count));
    }

    static std::string place_text(const Profile& build, offline::SourceLine source) {
        return source.line == 0
                   ? ""
                   : fmt::format("{}:{}", shown_path(build.files.at(source.file)), source.line);
    }

    // Returns as much of a place as its file's own name needs.
    static std::size_t least_place_width(const Profile& build) {
        constexpr std::size_t room_for_lines = 9;
        std::size_t longest = 0;
        for (const LineTally& line : build.lines) {
            const std::string& file = build.files.at(line.source.file);
            longest = std::max(longest, file.size() - (file.rfind('/') + 1));
        }
        return std::min<std::size_t>(longest + room_for_lines, 26);
    }

    static std::string heading_of(const std::string& name, const Tally& total) {
        const bool spills = total.spills.accesses() > 0;
        if (total.private_memory.accesses() > 0)
            return fmt::format("{} {}accesses private memory here, hottest first", name,
                               spills ? "spills and " : "");
        return name + (spills ? " spills here, hottest first"
                              : " does not spill; its registers are fullest here");
    }

    void add_arrays(const Profile& build) {
        if (build.arrays.empty()) return;
        Table table({{"PRIVATE ARRAY"},
                     {"BYTES", right},
                     {"STORES", right},
                     {"LOADS", right},
                     {"IN LOOPS", right},
                     {"TRAFFIC", right}});
        const std::string rest = add_hottest(build.arrays, build, [&](const NamedTally& array) {
            const machine::AccessCounts& counts = array.private_memory;
            table.add({array.name, array.bytes == 0 ? "" : with_commas(array.bytes),
                       with_commas(counts.stores), with_commas(counts.loads),
                       with_commas(counts.in_loops),
                       fmt::format("{:.0f}%", build.share_of(array) * 100)});
        });
        output_ += '\n';
        print_table(table, {{"PRIVATE ARRAY", 12}}, rest);
    }

    void locate(const std::string& name, const Profile& build) {
        open(heading_of(name, build.total));
        add_loops(build);
        if (build.has_lines()) add_lines(build);
        add_arrays(build);
        if (build.has_lines()) {
            if (build.total.spills.accesses() > 0) add_variables(build);
            return;
        }
        Table table = tally_table({{"SPIR-V FUNCTION"}});
        const std::string rest = add_hottest(build.functions, build, [&](const NamedTally& each) {
            add_tally(table, {each.name}, each, build);
        });
        if (!build.functions.empty()) output_ += '\n';
        print_table(table, {{"SPIR-V FUNCTION", 16}}, rest);
        if (std::exchange(has_told_of_lines_, true)) return;
        output_ += '\n';
        say("It has no source lines. " + how_to_get_lines(row_));
    }

    void add_loops(const Profile& build) {
        Table table =
            tally_table({{"LOOP"}, {"DEPTH", right}, {"CODE"}, {"INSTRUCTIONS", right}}, "LINES");
        const std::string rest = add_hottest(build.loops, build, [&](const LoopTally& loop) {
            const std::vector<std::uint32_t>& offsets = build.listing.offsets;
            std::string lines = place_text(build, loop.first_line);
            if (loop.last_line > loop.first_line.line) lines += fmt::format("-{}", loop.last_line);
            add_tally(table,
                      {std::to_string(&loop - build.loops.data() + 1), std::to_string(loop.depth),
                       fmt::format("{:#x}-{:#x}", offsets[loop.first], offsets[loop.last]),
                       with_commas(loop.last - loop.first + 1)},
                      loop, build, lines);
        });
        const Tally& outside = build.outside_loops;
        if (outside.accesses() > 0 || build.total.accesses() == 0) {
            add_tally(table, {outside.in_loops() > 0 ? "none, or a caller's" : "none", "", "", ""},
                      outside, build);
        }
        print_table(table,
                    {{"CODE"},
                     {"LINES", least_place_width(build) + 4, Cut::start},
                     {"INSTRUCTIONS"},
                     {"LINES", 12, Cut::start}},
                    rest);
    }

    void add_lines(const Profile& build) {
        Table table = tally_table({{"LINE"}}, "SOURCE");
        bool has_guess = false;
        const std::string rest = add_hottest(build.lines, build, [&](const LineTally& line) {
            const std::string text =
                sources_.line(build.files.at(line.source.file), line.source.line).value_or("");
            const bool is_guess = line.guessed * 2 > line.accesses();
            has_guess = has_guess || is_guess;
            add_tally(table, {place_text(build, line.source) + (is_guess ? "?" : "")}, line, build,
                      std::string(config::trimmed(text)));
        });
        output_ += '\n';
        print_table(table,
                    {{"LINE", least_place_width(build), Cut::start},
                     {"LIVE"},
                     {"SOURCE", 20, Cut::end},
                     {"LINE", 12, Cut::start},
                     {"SOURCE", 8, Cut::end}},
                    rest);
        if (has_guess) say("? is the nearest line of yours before code that has none.");
    }

    void add_variables(const Profile& build) {
        std::vector<std::string> names;
        for (const auto& [name, declared] : build.spilled_variables) {
            names.push_back(declared.line == 0 ? name
                                               : fmt::format("{} (line {})", name, declared.line));
        }
        // Triton gives lines, and has no option for more.
        if (names.empty() && row_.language() == Language::triton) return;
        output_ += '\n';
        if (!names.empty())
            return say(fmt::format("Variables known to be spilled, in whole or in part: {}.",
                                   joined(names, ", ")));
        say(build.has_variables
                ? "The debug information places none of your variables in the spill; it omits many."
                : "Full debug information (-g) may name the spilled variables, but can change the "
                  "code.");
    }

    void add_trials() {
        if (row_.candidates.empty()) return;
        open("Builds tried");
        for (const log::Candidate& candidate : row_.candidates)
            say(candidate_text(candidate, row_, kernel_.job));
    }

    void add_advice() {
        KernelRow known = row_;
        known.record.before = completed(record_.before, kernel_.builds.before);
        auto [sentences, rule] = advice_for(known, kernel_.job.device_of(row_));
        if (&row_.launched() != &record_.before)
            sentences.insert(sentences.begin(),
                             weight_text(record_.before, "The original's spill"));
        std::erase(sentences, "");
        if (!sentences.empty()) open("Advice");
        for (const std::string& sentence : sentences) say(sentence);
        for (const std::string& line : rule) output_ += fmt::format("    {}\n", printable(line));
        const std::vector<std::string> changes = source_changes(row_, kernel_.job);
        if (!changes.empty()) open("To keep the cure without zeshim");
        for (const std::string& change : changes) say(change);
    }

    void list(const std::string& name, const Profile& build) {
        const machine::Listing& code = build.listing;
        open(fmt::format("Listing of {}: offset, live registers, access, instruction", name));
        std::multimap<std::size_t, std::string> marks;
        for (const LoopTally& loop : build.loops)
            marks.emplace(loop.last + 1,
                          fmt::format("end of loop {}", &loop - build.loops.data() + 1));
        for (const LoopTally& loop : build.loops)
            marks.emplace(loop.first, fmt::format("loop {}", &loop - build.loops.data() + 1));
        auto access = code.accesses.begin();
        auto mark = marks.begin();
        for (std::size_t i = 0; i < code.offsets.size(); ++i) {
            for (; mark != marks.end() && mark->first <= i; ++mark)
                output_ += fmt::format("  // {}\n", mark->second);
            if (!build.places.empty() && build.places[i].source.line != 0 &&
                (i == 0 || build.places[i].source != build.places[i - 1].source)) {
                const offline::SourceLine source = build.places[i].source;
                output_ += fmt::format(
                    "  // {}  {}\n", printable(place_text(build, source)),
                    printable(config::trimmed(
                        sources_.line(build.files.at(source.file), source.line).value_or(""))));
            }
            std::string kind;
            if (access != code.accesses.end() && access->offset == code.offsets[i])
                kind = upper_case(access_name(*access++));
            output_ += fmt::format("  {:#8x} {:4} {:13} {}\n", code.offsets[i], code.live[i], kind,
                                   printable(code.text.at(i)));
        }
    }

    const Explained& kernel_;
    const KernelRow& row_;
    const log::Kernel& record_;
    SourceFiles sources_;
    bool has_told_of_lines_ = false;
    std::string output_;
};

}  // namespace

std::string how_to_get_lines(const KernelRow& row) {
    switch (row.language()) {
        case Language::triton:
            return "To get them, leave TRITON_DISABLE_LINE_INFO unset.";
        case Language::sycl:
        case Language::openmp:
            return "To get them, compile it with -g beside -O2.";
        case Language::opencl_c:
            return "To get them, compile it with -gline-tables-only or -g.";
        default:
            return "To get them, compile it with debug information.";
    }
}

std::string access_name(const machine::Access& access) {
    if (access.kind == machine::AccessKind::stack) return access.is_store ? "save" : "restore";
    if (access.kind == machine::AccessKind::private_memory)
        return access.is_store ? "private_store" : "private_load";
    return access.is_store ? "store" : "fill";
}

std::string render_table(const Explained& kernel) { return Explainer(kernel).run(); }

}  // namespace zeshim::cli
