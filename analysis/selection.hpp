#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/job.hpp"

namespace zeshim {

// Each list holds globs, of which one must match. An empty list excludes nothing.
struct KernelFilter {
    std::vector<std::string> kernels;  // as `pick_kernels` takes them
    std::vector<std::string> excluded;
    std::vector<std::string> devices;  // family, name or PCI id
    std::vector<std::string> decisions;
    std::uint32_t min_spill = 0;  // of the application's own build
    bool still_spilling = false;
    bool launched = false;
};

// Removes the kernels that do not match the filter. Returns remarks for the user, on the patterns
// that were taken for a part of a name.
std::vector<std::string> keep_matching(Job& job, const KernelFilter& filter);

std::vector<std::string> sort_keys();
// Sorts the kernels worst first, or by name. `key` is one of sort_keys().
void sort_kernels(Job& job, const std::string& key);

}  // namespace zeshim
