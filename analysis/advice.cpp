#include "analysis/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/occupancy.hpp"
#include "analysis/pressure.hpp"
#include "analysis/races.hpp"
#include "base/text.hpp"
#include "policies/config/settings.hpp"
#include "policies/config/spelling.hpp"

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
    void say(std::string sentence) {
        if (!sentence.empty()) advice_.sentences.push_back(std::move(sentence));
    }
    void set(std::string_view key, std::string_view value) {
        advice_.rule.push_back(fmt::format("{} = {}", key, value));
    }
    bool is_untried(std::string_view key) const {
        return std::ranges::count(record_.untried, key) != 0;
    }

    std::string match() const {
        const std::string kernel = toml_string(glob_literal(row_.short_name) == row_.short_name
                                                   ? row_.short_name
                                                   : glob_literal(record_.name));
        if (record_.device == "unknown") return fmt::format("match = {{ kernel = {} }}", kernel);
        return fmt::format("match = {{ device = {}, kernel = {} }}", toml_string(record_.device),
                           kernel);
    }

    void on_spill() {
        say(weight_text(row_.launched()));
        if (is_verdict_of_race(record_) && row_.launched_build() == record_.build)
            return say(fmt::format("It stays so, since {}.", record_.detail));
        on_decision();
        const bool needs_no_other_cure =
            record_.decision == "healthy" ||
            (row_.is_rebuilt() && !record_.applied && record_.after.spill_bytes == 0U);
        if (device_ == nullptr || needs_no_other_cure) return;
        on_occupancy();
        on_rebuilding();
        on_simd();
        on_local_memory();
    }

    void on_decision() {
        if (row_.is_rebuilt() && !record_.applied) {
            say(fmt::format("With mode = \"enforce\" it would run as {} and spill {} bytes.",
                            record_.build, spill_text(record_.after, record_.spill_rounded)));
            set("mode", "\"enforce\"");
        } else if (row_.is_rebuilt()) {
            if (row_.launched_build() == "original") on_fallback();
        } else if (record_.reason == "group_size_unknown" && row_.group_items()) {
            say(
                fmt::format("Not rebuilt: {}. Its largest group was {}: promise that for this "
                            "kernel alone, if no input brings larger.",
                            record_.detail, *row_.group_items()));
            set("max_group_size", std::to_string(*row_.group_items()));
        } else if (!record_.detail.empty()) {
            say(fmt::format("Not rebuilt: {}.", record_.detail));
        }
    }

    void on_fallback() {
        const log::Launches& launches = row_.launches;
        const std::optional<std::uint32_t> limit = record_.after.max_group_items;
        const bool groups_are_too_large = limit && row_.group_items() > limit;
        const std::string start =
            fmt::format("{} of {} ran the original, not {}", with_commas(row_.original_launches()),
                        counted(launches.launches, "launch"), record_.build);
        if (groups_are_too_large) {
            say(fmt::format("{}: with groups of up to {} they would spill {} bytes.", start,
                            figure_text(limit), spill_text(record_.after, record_.spill_rounded)));
        } else if (launches.fallback_launches == 0) {
            say(start + ": it was not ready for them.");
        } else {
            say(start +
                ": their group count or local arguments did not fit it, or a note says why.");
        }
        if (launches.fallback_launches > 0 &&
            (groups_are_too_large ? launches.asked_group_limit : launches.asked_group_count)) {
            say("The program asked for the kernel's limit, and can be told the rebuild's.");
            set("rebuild.queries", "\"rebuilt\"");
        }
        // DPC++ 2025 sizes these groups by the device's limit, and never asks the kernel.
        const std::string& name = record_.name;
        if (groups_are_too_large && name.find("4sycl3_V16detail") != name.npos &&
            name.find("9reduction") != name.npos) {
            say(
                fmt::format("For a SYCL reduction over a range, set "
                            "SYCL_REDUCTION_PREFERRED_WORKGROUP_SIZE=gpu:{}.",
                            *limit));
        }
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

    void on_rebuilding() {
        for (const char* key : {"large_grf.enabled", "large_grf.other_spill_cost",
                                "large_grf.schedule_for_pressure"}) {
            if (!is_untried(key)) continue;
            say(fmt::format("{} is off, and would give a build that was not tried.", key));
            set(key, "true");
        }
    }

    // Says how the best build went whose name holds `part`, if one was tried.
    bool tell_of_trial(std::string_view part) {
        const log::Candidate* best = nullptr;
        for (const log::Candidate& each : row_.candidates) {
            if (each.build.find(part) == std::string::npos) continue;
            if (best == nullptr || each.figures.spill_bytes.value_or(UINT32_MAX) <
                                       best->figures.spill_bytes.value_or(UINT32_MAX)) {
                best = &each;
            }
        }
        if (best == nullptr) return false;
        const bool spill_says_it = best->outcome == "chosen" || best->outcome == "beaten" ||
                                   best->outcome == "no_gain" || best->detail.empty();
        say(spill_says_it ? fmt::format("{} was tried and spills {} bytes.", best->build,
                                        spill_text(best->figures, record_.spill_rounded))
                          : fmt::format("{} was tried: {}.", best->build, best->detail));
        return true;
    }

    void on_simd() {
        const std::uint32_t simd = row_.launched().simd.value_or(0);
        if (simd == 0 || device_->simd_widths.empty()) return;
        std::uint32_t narrower = 0;
        for (const std::uint32_t width : device_->simd_widths) {
            if (width < simd) narrower = std::max(narrower, width);
        }
        if (narrower == 0)
            return say(fmt::format("SIMD{} is already this device's narrowest width.", simd));
        const std::string gain = fmt::format(
            "SIMD{} would give each work-item {} times the registers", narrower, simd / narrower);
        if (is_untried("large_grf.narrow_simd")) {
            say(record_.lockstep_sign ? fmt::format("{}. The kernel {}, so check first that it "
                                                    "does not rely on work-items running in step.",
                                                    gain, *record_.lockstep_sign)
                                      : gain + ", and was not tried.");
            set("large_grf.narrow_simd", "true");
        } else if (!tell_of_trial(fmt::format("simd{}", narrower)) && record_.simd_fixed == true) {
            say(gain +
                ", but the kernel requires or observes its sub-group size, or a variable sets it.");
        }
    }

    void on_local_memory() {
        if (row_.launched_build().ends_with("slm")) {
            return say(fmt::format(
                "Its arrays are already in local memory; the original's occupancy is {}.",
                occupancy_text(occupancy_of(row_, record_.before, device_))));
        }
        if (tell_of_trial("slm") || !record_.array_bytes) return;
        if (record_.array_bytes == 0U)
            return say("It has no private array that could move to local memory.");
        if (is_untried("private_to_slm.enabled")) on_moving_arrays();
    }

    // Arrays move one by one, each whole, and the largest that fit go first.
    void on_moving_arrays() {
        const std::uint64_t total = device_->max_local_bytes;
        const std::uint64_t free_bytes =
            total - std::min(local_bytes_of(row_, row_.launched()), total);
        const std::uint64_t smallest = std::max(record_.smallest_array_bytes.value_or(0), 1U);
        const std::string start = fmt::format("Its private arrays ({} bytes a work-item)",
                                              figure_text(record_.array_bytes));
        const std::optional<std::uint32_t> items = row_.group_items();
        if (smallest * items.value_or(1) > free_bytes) {
            return say(
                fmt::format("{} do not fit in the {} free bytes of local memory; the smallest "
                            "would with groups of up to {}.",
                            start, with_commas(free_bytes), with_commas(free_bytes / smallest)));
        }
        set("private_to_slm.enabled", "true");
        if (!items) {
            return say(fmt::format(
                "{} can move to local memory with groups of up to {}; no group size was seen.",
                start, with_commas(free_bytes / smallest)));
        }
        const std::uint64_t group_bytes = std::uint64_t{*record_.array_bytes} * *items;
        Figures moved = row_.launched();
        moved.local_bytes = moved.local_bytes.value_or(0) + std::min(group_bytes, free_bytes);
        const auto occupancy = occupancy_of(row_, moved, device_);
        const bool is_low = occupancy && occupancy->share < Settings{}.rebuild.min_occupancy;
        say(fmt::format("{} fit in local memory {}with groups of {}, {} {} occupancy.", start,
                        group_bytes > free_bytes ? "in part " : "", with_commas(*items),
                        is_low ? "but at only" : "at", occupancy_text(occupancy)));
        if (is_low) set("rebuild.min_occupancy", "0");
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
