#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace zeshim::utf8 {

struct Character {
    char32_t code;
    std::size_t length;  // in bytes

    bool is_control() const { return code < 0x20 || (code >= 0x7f && code <= 0x9f); }
};

inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

// Returns nothing unless `chars` starts with a well-formed character. The locale plays no part.
std::optional<Character> first_character(std::string_view chars);

}  // namespace zeshim::utf8
