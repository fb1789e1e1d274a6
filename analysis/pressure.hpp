#pragma once

#include "analysis/job.hpp"

// What a build's figures say about it, in words.
namespace zeshim {

// Returns "low", "medium", "high" or "spills". The compiler uses up spare registers to hide
// latency, so the peak of live registers does not give the exact headroom.
std::optional<std::string_view> pressure_band(const Figures& build);
std::string pressure_text(const Figures& build);  // "61 (low)", or "?"

// Returns the SIMD width that the compiler left unused because the kernel would not fit it.
std::optional<std::uint32_t> width_lost(const KernelRow& row, const log::Device* device);

// Returns the share of a group's lanes that hold a work-item, at the most used group size.
std::optional<double> active_lanes(const KernelRow& row);

struct Weight {
    std::string_view grade;  // "unlikely", "possibly" or "likely"
    std::string why;
};

// Grades how likely a build's spill is to cost time. Returns nothing if the build does not spill,
// or if its code was not read.
std::optional<Weight> weight_of_spill(const Figures& build);

}  // namespace zeshim
