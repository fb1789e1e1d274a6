#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Numbers, lists and words, as text.
namespace zeshim {

std::string with_commas(std::uint64_t number);                    // "12,345"
std::string figure_text(std::optional<std::uint32_t> figure);     // "12,345", or "?"
std::string counted(std::uint64_t count, std::string_view noun);  // "1 kernel", "2 launches"
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
std::string upper_case(std::string text);  // changes only ASCII letters
// Returns the parts between any of these characters, without the empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
// Puts a backslash before each of the `special` characters.
std::string backslashed(std::string_view plain, std::string_view special);
// Returns the text as one word for a shell, quoted if it needs to be.
std::string shell_word(std::string_view plain);
// Returns "exited with status 3", or "was killed by signal 11 (Segmentation fault)".
std::string exit_text(int exit_code, int signal);

}  // namespace zeshim
