#pragma once

#include <string>
#include <vector>

#include "analysis/job.hpp"

namespace zeshim {

// All of it rests on the kernel's trials, its SPIR-V and its launches.
struct Advice {
    std::vector<std::string> sentences;
    std::vector<std::string> rule;  // lines of TOML that apply what the sentences suggest
};

Advice advice_for(const KernelRow& row, const log::Device* device);

// "The spill likely matters: ...", or nothing.
std::string weight_text(const Figures& build, std::string_view subject = "The spill");

}  // namespace zeshim
