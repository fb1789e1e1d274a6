#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace zeshim {

// A tag, which follows a short name and an '@', is the start of a hash.
inline constexpr std::size_t tag_digits = 6;

// What its author would call a kernel, in at most 48 bytes: "Ring", "Tile<float,4>", "solve#2" for
// the second lambda of `solve`, or "solve:31" for an OpenMP region. It follows from the name alone.
std::string short_name(std::string_view name);

// Tells apart names that have one short name.
std::string name_tag(std::string_view name);

// DPC++ adds such a twin to each kernel over a range, and creates only one of the two.
bool is_rounded_twin(std::string_view name);
inline constexpr std::string_view rounded_twin_ending = ".rounded";

}  // namespace zeshim
