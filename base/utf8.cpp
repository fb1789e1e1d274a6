#include "base/utf8.hpp"

namespace zeshim::utf8 {

std::optional<Character> first_character(std::string_view chars) {
    if (chars.empty()) return std::nullopt;
    const auto lead = static_cast<unsigned char>(chars.front());
    if (lead < 0x80) return Character{lead, 1};
    if (lead < 0xc2 || lead > 0xf4) return std::nullopt;
    const std::size_t length = 2U + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
    if (chars.size() < length) return std::nullopt;
    char32_t code = lead & (0x7fU >> length);
    for (const char byte : chars.substr(1, length - 1)) {
        if (!is_continuation(byte)) return std::nullopt;
        code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3fU);
    }
    const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
    const bool no_character = (code >= 0xd800 && code <= 0xdfff) || code > 0x10ffff;
    if (overlong || no_character) return std::nullopt;
    return Character{code, length};
}

}  // namespace zeshim::utf8
