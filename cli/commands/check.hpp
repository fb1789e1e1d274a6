#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "analysis/selection.hpp"
#include "cli/commands/findings.hpp"
#include "cli/commands/input.hpp"

namespace zeshim::cli {

struct CheckOptions {
    LogInput input;
    FindingsRequest request;
    std::optional<std::uint32_t> max_spill;
    std::optional<std::uint32_t> max_loop_accesses;
    std::optional<std::uint32_t> max_traffic;
    std::optional<std::string> baseline;
    bool updates_baseline = false;
    std::string by = "spill";  // the figure that the baseline and the tolerance are for
    std::uint32_t tolerance = 0;
    bool include_unlaunched = false;
    bool require_complete = false;
    std::uint32_t max_unseen = 0;
};

int run_check(const CheckOptions& options);

}  // namespace zeshim::cli
