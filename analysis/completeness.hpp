#pragma once

#include <map>

#include "analysis/job.hpp"

// Whether a program got through all of its work.
namespace zeshim {

// `modules` has the number of kernels in each, by its hash. Empty if there is none.
std::optional<std::uint64_t> count_unseen(const std::map<std::string, std::uint32_t>& modules,
                                          const std::vector<KernelRow>& rows);

bool ended_well(const Job& job);

// "The program exited with status 3."
std::string ending_text(const Job& job);
// "12 kernels of its modules were never seen."
std::string unseen_text(const Job& job);

}  // namespace zeshim
