#pragma once

#include "tests/support/files.hpp"
#include "tests/support/log.hpp"

namespace zeshim::test {

// Opens a report in Chromium, runs `body` there as a JavaScript function, and returns its result.
// The body can call `all(selector)`, and `names()` for the table's visible kernels.
Json in_browser(const TempDir& dir, const std::string& file, const std::string& body);

}  // namespace zeshim::test
