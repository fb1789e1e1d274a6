#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// How configuration text is quoted, compared and corrected. None of it depends on the locale.
namespace zeshim {

// Returns a TOML basic string, with its quotes. A byte that is not UTF-8 becomes '?'.
std::string toml_string(std::string_view chars);

// Returns a glob that matches this name and no other.
std::string glob_literal(std::string_view name);

// A name pasted from a report matches itself too, whatever brackets it holds.
bool matches_glob(const std::string& glob, const std::string& name);

namespace config {

std::string lowered(std::string_view chars);
std::string_view trimmed(std::string_view chars);

// Returns the lines that are not blank, trimmed.
std::vector<std::string> lines_of(std::string_view chars);

// Escapes control characters, so that the text stays on one line of a terminal.
std::string one_line(std::string_view chars);

// Returns the candidate that is fewest edits from `word`. A key's right name under a missing or
// wrong table also counts as near.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace config
}  // namespace zeshim
