#include "base/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <array>
#include <charconv>

namespace zeshim {

Hash& Hash::add(ByteView bytes) {
    const XXH128_hash_t part = XXH3_128bits(bytes.data(), bytes.size());
    const std::array<std::uint64_t, 4> chain{low_, high_, part.low64, part.high64};
    const XXH128_hash_t next = XXH3_128bits(chain.data(), sizeof chain);
    low_ = next.low64;
    high_ = next.high64;
    return *this;
}

Hash& Hash::add(std::uint64_t number) {
    return add(ByteView{reinterpret_cast<const std::uint8_t*>(&number), sizeof number});
}

std::optional<Hash> Hash::from_hex(std::string_view digits) {
    if (digits.size() != 32) return std::nullopt;
    Hash hash;
    std::from_chars(digits.begin(), digits.begin() + 16, hash.low_, 16);
    std::from_chars(digits.begin() + 16, digits.end(), hash.high_, 16);
    return hash.hex() == digits ? std::optional(hash) : std::nullopt;
}

std::string Hash::hex() const { return fmt::format("{:016x}{:016x}", low_, high_); }

std::string Hash::short_hex() const { return fmt::format("{:016x}", low_); }

}  // namespace zeshim
