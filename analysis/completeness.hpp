#pragma once

#include <map>

#include "analysis/job.hpp"

// Tells whether a program got through all of its work.
namespace zeshim {

// Counts the modules' kernels that have no row. `modules` maps each module's hash to its number of
// kernels. Returns nothing if `modules` is empty.
std::optional<std::uint64_t> count_unseen(const std::map<std::string, std::uint32_t>& modules,
                                          const std::vector<KernelRow>& rows);

bool ended_well(const Job& job);

// Returns a sentence such as "The program exited with status 3."
std::string ending_text(const Job& job);
// Returns a sentence such as "12 kernels of its modules were never seen."
std::string unseen_text(const Job& job);

}  // namespace zeshim
