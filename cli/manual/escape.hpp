#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "cli/manual/syntax.hpp"

namespace zeshim::cli::manual {

// Words for a shell, parted by spaces.
std::string shell_words(const Words& plain);

// Text that roff prints as it is, also at the start of a line.
std::string roff_text(std::string_view plain);

}  // namespace zeshim::cli::manual
