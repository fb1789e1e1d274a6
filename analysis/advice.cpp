#include "analysis/advice.hpp"

#include <fmt/core.h>

#include "analysis/occupancy.hpp"
#include "analysis/pressure.hpp"
#include "analysis/races.hpp"
#include "analysis/triton.hpp"
#include "base/short_name.hpp"
#include "base/text.hpp"
#include "policies/config/options.hpp"
#include "policies/config/spelling.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

class Adviser {
public:
    Adviser(const KernelRow& row, const log::Device* device)
        : row_(row), record_(row.record), device_(device) {}

    Advice run() && {
        if (row_.is_rescued()) {
            say("Without zeshim its module does not build. It was built whole with 256 registers.");
        }
        if (row_.is_under_pressure()) on_pressure();
        on_lost_width();
        on_idle_lanes();
        if (!advice_.rule.empty()) advice_.rule.insert(advice_.rule.begin(), {"[[rule]]", match()});
        return std::move(advice_);
    }

private:
    void say(std::string sentence) {
        if (!sentence.empty()) advice_.sentences.push_back(std::move(sentence));
    }

    void set(std::string_view key, std::string_view value) {
        advice_.rule.push_back(fmt::format("{} = {}", key, value));
    }

    std::string match() const {
        const std::string kernel = toml_string(glob_literal(row_.short_name) == row_.short_name
                                                   ? row_.short_name
                                                   : glob_literal(record_.name));
        if (record_.device == "unknown") return fmt::format("match = {{ kernel = {} }}", kernel);
        return fmt::format("match = {{ device = {}, kernel = {} }}", toml_string(record_.device),
                           kernel);
    }

    void on_pressure() {
        if (row_.was_dropped()) return;
        say(weight_text(row_.launched()));
        on_private_memory();
        if (is_verdict_of_race(record_) && row_.launched_build() == record_.build)
            return say(fmt::format("It stays so, since {}.", record_.detail));
        if (record_.builds_by_size && record_.applied && row_.launches.fallback_launches == 0)
            return say(fmt::format("The size of a launch, in work-items, chooses its build: {}.",
                                   *record_.builds_by_size));
        on_decision();
        on_large_groups();
        if (is_triton()) say(triton::smaller_share(row_));
        if (record_.decision == "healthy") return;
        on_occupancy();
        on_further_cures();
    }

    bool is_triton() const { return row_.language() == Language::triton; }

    void on_private_memory() {
        if (!row_.has_private_loops()) return;
        say(
            fmt::format("Its loops have {} of private memory. An array stays in registers only if "
                        "it is small, or if "
                        "every index is a constant once the loops are unrolled.",
                        counted(row_.launched().loop_private_accesses.value_or(0), "access")));
    }

    void on_further_cures() {
        if (const log::Candidate* offer = row_.offer()) return on_offer(*offer);
        if (!record_.untried.empty()) {
            say(fmt::format("`zeshim explain {}` tries further cures.",
                            shell_word(row_.short_name)));
        } else if (record_.reason == "private_memory" && !row_.candidates.empty()) {
            say("No cure of zeshim's gains enough here.");
        }
    }

    void on_offer(const log::Candidate& offer) {
        const Figures& built = offer.figures;
        const Recipe recipe = Recipe::of_label(offer.build);
        const std::string groups =
            recipe.needs_group_size()
                ? fmt::format(" with groups of {}", figure_text(built.max_group_items))
                : "";
        say(
            fmt::format("With this rule it runs as {}{}: it spills {} bytes, has {} of spills and "
                        "private memory "
                        "in loops, and reaches {} occupancy.",
                        offer.build, groups, spill_text(built, record_.spill_rounded),
                        counted(built.loop_accesses().value_or(0), "access"),
                        occupancy_text(occupancy_of(row_, built, device_))));
        if (groups.empty() && !row_.group_items() &&
            built.max_group_items < record_.before.max_group_items)
            say(fmt::format("That build takes groups of up to {}.",
                            figure_text(built.max_group_items)));
        if (record_.lockstep_sign && built.simd < record_.before.simd) {
            say(
                fmt::format("The kernel {}, so check first that it does not rely on work-items "
                            "running in step.",
                            *record_.lockstep_sign));
        }
        for (const std::string& key : record_.offered_keys) {
            if (config::find_option(key) != nullptr) set(key, "true");
        }
    }

    void on_decision() {
        if (row_.is_rebuilt() && !record_.applied) {
            say(fmt::format("With mode = \"enforce\" it would run as {} and spill {} bytes.",
                            record_.build, spill_text(record_.after, record_.spill_rounded)));
            set("mode", "\"enforce\"");
        } else if (row_.is_rebuilt()) {
            if (!row_.launched_rebuild()) on_fallback();
        } else if (!record_.detail.empty() && record_.reason != "private_memory") {
            say(fmt::format("Not rebuilt: {}.", record_.detail));
        }
        if (record_.miss && !record_.built_by)
            say("`zeshim prepare` builds its cures ahead of a run.");
    }

    void on_fallback() {
        const log::Launches& launches = row_.launches;
        const std::optional<std::uint32_t> limit = record_.after.max_group_items;
        const bool groups_are_too_large = limit && row_.group_items() > limit;
        const std::string start =
            fmt::format("{} of {} ran the original, not {}", with_commas(row_.original_launches()),
                        counted(launches.launches, "launch"), record_.build);
        if (groups_are_too_large && is_triton()) {
            say(fmt::format("{}, which takes groups of up to {}.", start, figure_text(limit)));
            return on_group_limit(*limit);
        }
        if (groups_are_too_large) {
            say(fmt::format("{}: with groups of up to {} they would spill {} bytes.", start,
                            figure_text(limit), spill_text(record_.after, record_.spill_rounded)));
            return on_group_limit(*limit);
        }
        if (launches.fallback_launches == 0) return say(start + ": it was not ready for them.");
        say(start + ": their group count or local arguments did not fit it, or a note says why.");
        if (launches.asked_group_count) offer_queries();
    }

    // The launches ran a build of a further search, and the first search has a better one.
    void on_large_groups() {
        if (!record_.for_group_items || !row_.launched_rebuild()) return;
        const log::Candidate* best = nullptr;
        for (const log::Candidate& each : row_.candidates) {
            const bool is_good = each.outcome == "beaten" || each.outcome == "group_too_small";
            if (is_good && each.figures.max_group_items &&
                each.figures.max_group_items < record_.for_group_items &&
                spills_more(best ? best->figures : row_.launched(), each.figures))
                best = &each;
        }
        if (best == nullptr) return;
        // With fewer warps Triton makes another kernel, of which nothing is known.
        if (!is_triton())
            say(fmt::format("With groups of up to {} it would run as {} and spill {} bytes.",
                            figure_text(best->figures.max_group_items), best->build,
                            spill_text(best->figures, record_.spill_rounded)));
        on_group_limit(*best->figures.max_group_items);
    }

    void on_group_limit(std::uint32_t limit) {
        if (record_.answers_queries) {
            say("rebuild.queries = \"rebuilt\" has not made its groups that small. Take the key "
                "out, since the program may read the figures of a build that it does not run.");
        } else if (row_.launches.asked_group_limit) {
            offer_queries();
        }
        // DPC++ 2025 sizes these groups by the device's limit, and never asks the kernel.
        const std::string& name = record_.name;
        if (name.find("4sycl3_V16detail") != name.npos && name.find("9reduction") != name.npos) {
            say(
                fmt::format("For a SYCL reduction over a range, set "
                            "SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE=gpu:{}.",
                            limit));
        }
    }

    void offer_queries() {
        say("The program asked for the kernel's limit, and can be told the rebuild's.");
        if (is_openmp_region(record_.name))
            say("The preset does that for all regions: zeshim run --config openmp -- APP");
        set("rebuild.queries", "\"rebuilt\"");
    }

    // Registers limit it too, but only because a cure has asked for more of them.
    void on_occupancy() {
        const auto occupancy = occupancy_of(row_, device_);
        if (!occupancy || row_.launched_recipe().needs_group_size()) return;
        const Figures& figures = row_.launched();
        const std::string start = "Occupancy is " + occupancy_text(occupancy);
        if (occupancy->limit == Limit::local_memory) {
            say(fmt::format("{}, limited by local memory: each group takes {} of {} bytes.", start,
                            with_commas(local_bytes_of(row_, figures)),
                            with_commas(subslice_local_bytes(info_of(*device_)))));
        } else if (occupancy->limit == Limit::group_size) {
            say(fmt::format(
                "{}, limited by group size: groups of {} do not fill a subslice evenly.", start,
                figure_text(row_.group_items())));
        }
    }

    void on_lost_width() {
        const auto wider = width_lost(row_, device_);
        if (!wider || row_.spilled()) return;
        say(
            fmt::format("Register pressure likely cost it SIMD{}: {} of {} registers are live at "
                        "SIMD{}, and twice the lanes need about twice as many.",
                        *wider, *record_.before.peak_live_registers, *record_.before.registers,
                        *record_.before.simd));
    }

    void on_idle_lanes() {
        const std::optional<double> share = active_lanes(row_);
        if (!share || *share >= 0.5) return;
        const std::uint32_t simd = *row_.launched().simd;
        say(
            fmt::format("Groups of {:.0f} leave {:.0f}% of the lanes idle at SIMD{}, whatever the "
                        "occupancy. Use a multiple of {}.",
                        *share * simd, (1 - *share) * 100, simd, simd));
    }

    const KernelRow& row_;
    const log::Kernel& record_;
    const log::Device* device_;
    Advice advice_;
};

}  // namespace

std::string weight_text(const Figures& build, std::string_view subject) {
    const std::optional<Weight> weight = weight_of_spill(build);
    if (!weight) return {};
    const char* verdict = weight->grade == "likely" ? "likely matters" : "may matter";
    if (weight->grade == "unlikely") verdict = "is unlikely to matter";
    return fmt::format("{} {}: {}.", subject, verdict, weight->why);
}

Advice advice_for(const KernelRow& row, const log::Device* device) {
    return Adviser(row, device).run();
}

}  // namespace zeshim
