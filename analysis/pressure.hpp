#pragma once

#include "analysis/job.hpp"

// What a build's figures say about it, in words.
namespace zeshim {

// "low", "medium", "high" or "spills". The compiler uses up spare registers to hide latency, so a
// peak tells no exact headroom.
std::optional<std::string_view> pressure_band(const Figures& build);
std::string pressure_text(const Figures& build);  // "61 (low)", or "?"

// The width that the compiler left unused because the kernel would not fit it.
std::optional<std::uint32_t> width_lost(const KernelRow& row, const log::Device* device);

// The share of a group's lanes that hold a work-item, at the size most used.
std::optional<double> active_lanes(const KernelRow& row);

struct Weight {
    std::string_view grade;  // "unlikely", "possibly" or "likely"
    std::string why;
};

// Whether a build's spill costs time. Empty if it has none, or if its code was not read.
std::optional<Weight> weight_of_spill(const Figures& build);

}  // namespace zeshim
