#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "cli/manual/syntax.hpp"

namespace zeshim::cli::manual {

// Quotes the words for a shell, and joins them with spaces.
std::string shell_words(const Words& plain);

// Escapes text so that roff prints it unchanged, even at the start of a line.
std::string roff_text(std::string_view plain);

}  // namespace zeshim::cli::manual
