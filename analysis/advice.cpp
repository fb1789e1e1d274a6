#include "analysis/advice.hpp"

#include <fmt/core.h>

#include "analysis/occupancy.hpp"
#include "analysis/pressure.hpp"
#include "analysis/races.hpp"
#include "analysis/triton.hpp"
#include "base/short_name.hpp"
#include "base/text.hpp"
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
        if (row_.still_spills()) on_spill();
        on_lost_width();
        on_idle_lanes();
        if (!advice_.rule.empty()) advice_.rule.insert(advice_.rule.begin(), {"[[rule]]", match()});
        return std::move(advice_);
    }

private:
    void say(std::string sentence) { advice_.say(std::move(sentence)); }
    void set(std::string_view key, std::string_view value) { advice_.set(key, value); }

    std::string match() const {
        const std::string kernel = toml_string(glob_literal(row_.short_name) == row_.short_name
                                                   ? row_.short_name
                                                   : glob_literal(record_.name));
        if (record_.device == "unknown") return fmt::format("match = {{ kernel = {} }}", kernel);
        return fmt::format("match = {{ device = {}, kernel = {} }}", toml_string(record_.device),
                           kernel);
    }

    void on_spill() {
        if (row_.was_dropped()) return;
        say(weight_text(row_.launched()));
        if (is_verdict_of_race(record_) && row_.launched_build() == record_.build)
            return say(fmt::format("It stays so, since {}.", record_.detail));
        on_decision();
        on_large_groups();
        if (record_.from_triton) say(triton::smaller_share(row_));
        const bool needs_no_other_cure =
            record_.decision == "healthy" ||
            (row_.is_rebuilt() && !record_.applied && record_.after.spill_bytes == 0U);
        if (device_ == nullptr || needs_no_other_cure) return;
        on_occupancy();
        const Finding finding{
            record_,
            row_.candidates,
            row_.launched(),
            row_.launched_recipe(),
            info_of(*device_),
            row_.group_items(),
            row_.launches.max_local_argument_bytes,
            [&](const Figures& build) { return occupancy_of(row_, build, device_); }};
        for (const Cure* cure : all_cures()) cure->advise(finding, advice_);
    }

    void on_decision() {
        if (row_.is_rebuilt() && !record_.applied) {
            say(fmt::format("With mode = \"enforce\" it would run as {} and spill {} bytes.",
                            record_.build, spill_text(record_.after, record_.spill_rounded)));
            set("mode", "\"enforce\"");
        } else if (row_.is_rebuilt()) {
            if (!row_.launched_rebuild()) on_fallback();
        } else if (!record_.detail.empty()) {
            say(fmt::format("Not rebuilt: {}.", record_.detail));
        }
        if (record_.miss && !record_.built_by) {
            say("`zeshim prepare` builds its cures ahead of a run, and this rule in a run.");
            set("rebuild.compile", "true");
        }
    }

    void on_fallback() {
        const log::Launches& launches = row_.launches;
        const std::optional<std::uint32_t> limit = record_.after.max_group_items;
        const bool groups_are_too_large = limit && row_.group_items() > limit;
        const std::string start =
            fmt::format("{} of {} ran the original, not {}", with_commas(row_.original_launches()),
                        counted(launches.launches, "launch"), record_.build);
        if (groups_are_too_large && record_.from_triton) {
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
        if (!record_.from_triton)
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

    void on_occupancy() {
        const auto occupancy = occupancy_of(row_, device_);
        if (!occupancy) return;
        const Figures& figures = row_.launched();
        const std::string start = "Occupancy is " + occupancy_text(occupancy);
        if (occupancy->limit == Limit::registers) {
            say(fmt::format("{}, limited by registers: {} leave room for {} of an EU's {} threads.",
                            start, figure_text(figures.registers), *figures.threads_per_eu,
                            device_->threads_per_eu));
        } else if (occupancy->limit == Limit::local_memory) {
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
