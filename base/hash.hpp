#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace zeshim {

// A 128-bit XXH3 chain. Each part is hashed whole, so ("ab", "c") differs from ("a", "bc").
class Hash {
public:
    Hash& add(ByteView bytes);
    Hash& add(std::string_view part) { return add(as_bytes(part)); }
    Hash& add(std::uint64_t number);
    Hash& add(const Hash& other) { return add(other.low_).add(other.high_); }

    // Parses what `hex` returns. Returns nothing for any other text.
    static std::optional<Hash> from_hex(std::string_view digits);

    std::uint64_t low() const { return low_; }
    std::string hex() const;        // 32 digits
    std::string short_hex() const;  // 16 digits: the form in logs and rules

    bool operator==(const Hash&) const = default;

    static void fields(auto& self, auto&& field) {
        field("low", self.low_);
        field("high", self.high_);
    }

private:
    std::uint64_t low_ = 0;
    std::uint64_t high_ = 0;
};

}  // namespace zeshim
