#pragma once

#include <string>
#include <vector>

#include "analysis/comparison.hpp"

namespace zeshim::cli {

std::string render_json(const std::vector<KernelPair>& pairs);

}  // namespace zeshim::cli
