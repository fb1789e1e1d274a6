#pragma once

#include <string>
#include <vector>

#include "cli/analysis/comparison.hpp"

namespace zeshim::cli {

std::string render_json(const std::vector<KernelPair>& pairs);

}  // namespace zeshim::cli
