#pragma once

#include "analysis/job.hpp"

namespace zeshim {

// What a report tells the user to do about one kernel.
struct Advice {
    std::vector<std::string> sentences;
    std::vector<std::string> rule;  // lines of TOML for a build that was made, or empty
};

// The advice rests only on the kernel's search, its SPIR-V and its launches.
Advice advice_for(const KernelRow& row, const log::Device* device);

// Returns a sentence such as "The spill likely matters: ...", or nothing.
std::string weight_text(const Figures& build, std::string_view subject = "The spill");

}  // namespace zeshim
