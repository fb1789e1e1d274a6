#pragma once

#include <vector>

#include "analysis/job.hpp"

namespace zeshim {

void add_launches(log::Launches& sum, const log::Launches& more);

// Removes the rows that the program's author would not see as kernels of their own.
void fold_rows(std::vector<KernelRow>& rows);

}  // namespace zeshim
