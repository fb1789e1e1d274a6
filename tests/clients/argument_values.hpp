#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The values that the clients pass to the kernel `all_kinds`. They are easy to find again in the
// driver's memory.
namespace client::values {

struct Padded {
    std::int8_t tag;
    std::int64_t wide;
    std::int16_t tail;
};

inline constexpr std::int8_t c = 0x5c;
inline constexpr std::int16_t s = 0x6d7e;
inline constexpr std::int32_t rounds = 8;
inline constexpr std::int64_t l = 0x1f2e3d4c5b6a7988;
inline constexpr std::array<float, 4> triple{1.2345F, 2.3456F, 3.4567F, 0};
inline constexpr std::int32_t unused = 0x0badf00d;
inline constexpr Padded padded{0x4b, 0x71625344352617f8, 0x3a29};
inline constexpr std::array<char, 16> bytes{"fifteen letters"};
inline constexpr std::size_t scratch_bytes = 3072;
inline constexpr std::size_t more_scratch_bytes = 9216;

}  // namespace client::values
