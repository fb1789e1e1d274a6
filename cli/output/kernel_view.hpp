#pragma once

#include "cli/output/report.hpp"

namespace zeshim::cli {

// Whether the page has a view for this row, and its id there.
bool has_view(const Report& report, std::size_t row);
std::string view_id(std::size_t row);

// For each kernel whose code is at hand: live registers along it, and the annotated source.
std::string kernel_views(const Report& report);

}  // namespace zeshim::cli
