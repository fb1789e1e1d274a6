#include "policies/config/spelling.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "formats/text.hpp"

namespace zeshim {
namespace {

// The length of the well-formed UTF-8 sequence at the start, or 0.
std::size_t sequence_length(std::string_view chars) {
    const auto byte = [&](std::size_t i) -> unsigned {
        return i < chars.size() ? static_cast<std::uint8_t>(chars[i]) : 0;
    };
    const unsigned lead = byte(0);
    if (lead < 0x80) return 1;
    const unsigned pair = (lead << 8) | byte(1);
    const bool overlong = lead < 0xc2 || (lead == 0xe0 && pair < 0xe0a0) ||  //
                          (lead == 0xf0 && pair < 0xf090);
    const bool surrogate = lead == 0xed && pair >= 0xeda0;
    if (overlong || surrogate || pair >= 0xf490) return 0;
    const std::size_t length = 2 + std::size_t{lead >= 0xe0} + std::size_t{lead >= 0xf0};
    for (std::size_t i = 1; i < length; ++i) {
        if ((byte(i) & 0xc0) != 0x80) return 0;
    }
    return length;
}

std::string escaped(std::string_view chars, std::string_view also) {
    std::string result;
    while (!chars.empty()) {
        const std::size_t length = sequence_length(chars);
        const unsigned lead = static_cast<std::uint8_t>(chars[0]);
        if (length == 0) {
            result += '?';
        } else if (lead < 0x20 || lead == 0x7f) {
            result += text("\\u{:04X}", lead);
        } else if (lead == 0xc2 && static_cast<std::uint8_t>(chars[1]) < 0xa0) {
            result += text("\\u{:04X}", static_cast<std::uint8_t>(chars[1]));
        } else {
            if (also.find(chars[0]) != std::string_view::npos) result += '\\';
            result += chars.substr(0, length);
        }
        chars.remove_prefix(std::max<std::size_t>(length, 1));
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

std::string glob_literal(std::string_view name) {
    std::string glob;
    for (const char c : name) {
        if (c == '*' || c == '?' || c == '[' || c == '\\') glob += '\\';
        glob += c;
    }
    return glob;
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
