#pragma once

#include <string>

#include "analysis/job.hpp"

namespace zeshim {

// All of it rests on the kernel's trials, its SPIR-V and its launches.
Advice advice_for(const KernelRow& row, const log::Device* device);

// "The spill likely matters: ...", or nothing.
std::string weight_text(const Figures& build, std::string_view subject = "The spill");

}  // namespace zeshim
