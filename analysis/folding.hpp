#pragma once

#include <vector>

#include "analysis/job.hpp"

namespace zeshim {

void add_launches(log::Launches& sum, const log::Launches& more);

// Takes out the rows that are no kernel of their own to the program's author.
void fold_rows(std::vector<KernelRow>& rows);

}  // namespace zeshim
