#pragma once

#include "cli/output/report.hpp"

namespace zeshim::cli {

// These return whether the HTML page has a view of the row's kernel, and that view's id.
bool has_view(const Report& report, std::size_t row);
std::string view_id(std::size_t row);

// Returns a view of each kernel whose code is at hand. A view shows the live registers along the
// code, and the annotated source.
std::string kernel_views(const Report& report);

}  // namespace zeshim::cli
