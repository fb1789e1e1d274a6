#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// How configuration text is quoted, compared and corrected. None of it depends on the locale.
namespace zeshim {

// A TOML basic string, with its quotes. A byte that is not UTF-8 becomes '?'.
std::string toml_string(std::string_view chars);

// A glob that matches this name and no other.
std::string glob_literal(std::string_view name);

// A name pasted from a report matches itself too, whatever brackets it holds.
bool matches_glob(const std::string& glob, const std::string& name);

namespace config {

std::string lowered(std::string_view chars);
std::string_view trimmed(std::string_view chars);

// Trimmed, and without the blank ones.
std::vector<std::string> lines_of(std::string_view chars);

// With control characters escaped, so that it stays on one line of a terminal.
std::string one_line(std::string_view chars);

// The candidate that is fewest edits away from `word`, or from which `word` only drops the table.
std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace config
}  // namespace zeshim
