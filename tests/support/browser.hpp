#pragma once

#include "tests/support/files.hpp"
#include "tests/support/log.hpp"

namespace zeshim::test {

// Opens a report in Chromium, and returns what the body of a function returns there. That can call
// `all(selector)`, and `names()` for the table's visible kernels.
Json in_browser(const TempDir& dir, const std::string& file, const std::string& body);

}  // namespace zeshim::test
