#include "policies/config/spelling.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace zeshim {
namespace {

std::string escaped(std::string_view chars, std::string_view also) {
    std::string result;
    while (!chars.empty()) {
        const auto first = utf8::first_character(chars);
        if (!first) {
            result += '?';
        } else if (first->is_control()) {
            result += fmt::format("\\u{:04X}", std::uint32_t{first->code});
        } else {
            if (also.find(chars[0]) != std::string_view::npos) result += '\\';
            result += chars.substr(0, first->length);
        }
        chars.remove_prefix(first ? first->length : 1);
    }
    return result;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (const char c : from) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= to.size(); ++j) {
            const std::size_t substitute = diagonal + (c == to[j - 1] ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({substitute, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

}  // namespace

std::string toml_string(std::string_view chars) { return '"' + escaped(chars, "\"\\") + '"'; }

std::string glob_literal(std::string_view name) { return backslashed(name, "*?[\\"); }

bool matches_glob(const std::string& glob, const std::string& name) {
    return glob == name || ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

namespace config {

std::string lowered(std::string_view chars) {
    std::string result(chars);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::string_view trimmed(std::string_view chars) {
    constexpr std::string_view blanks = " \t\r";
    chars.remove_prefix(std::min(chars.find_first_not_of(blanks), chars.size()));
    return chars.substr(0, chars.find_last_not_of(blanks) + 1);
}

std::vector<std::string> lines_of(std::string_view chars) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(chars, "\n")) {
        if (!trimmed(line).empty()) lines.emplace_back(trimmed(line));
    }
    return lines;
}

std::string one_line(std::string_view chars) { return escaped(chars, ""); }

std::string_view nearest(std::string_view word, std::span<const std::string_view> candidates) {
    constexpr std::size_t longest_compared = 100;
    const std::string typed = lowered(word.substr(0, longest_compared));
    std::string_view best;
    std::pair least{std::numeric_limits<std::size_t>::max(), std::size_t{0}};
    for (const std::string_view candidate : candidates) {
        // The right name under the wrong table counts as three slips.
        const std::size_t whole = edit_distance(typed, candidate);
        const std::size_t moved = 3 + 2 * edit_distance(last_part(typed), last_part(candidate));
        const std::pair distance{std::min(whole, moved), whole};
        if (distance < least) {
            least = distance;
            best = candidate;
        }
    }
    return best;
}

}  // namespace config
}  // namespace zeshim
