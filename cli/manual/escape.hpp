#pragma once

#include <string>
#include <string_view>

#include "cli/manual/syntax.hpp"

namespace zeshim::cli::manual {

// With a backslash before each of the `special` characters.
std::string backslashed(std::string_view plain, std::string_view special);

// One word for bash or zsh, quoted if it needs to be.
std::string shell_word(std::string_view plain);
// Such words, parted by spaces.
std::string shell_words(const Words& plain);

// Text that roff prints as it is, also at the start of a line.
std::string roff_text(std::string_view plain);

}  // namespace zeshim::cli::manual
