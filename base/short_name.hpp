#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

// A tag, which follows a short name and an '@', is the start of a hash.
inline constexpr std::size_t tag_digits = 6;

// What its author would call a kernel, in at most 48 bytes: "Ring", "Tile<float,4>", "solve#2" for
// the second lambda of `solve`, or "solve:31" for an OpenMP region. It follows from the name alone.
std::string short_name(std::string_view name);

// The same from the name demangled. A lambda goes by its place, as in "solver.cpp:31", if that is
// known.
std::string short_name(std::string_view name, std::string_view readable,
                       const std::optional<std::string>& place);

// All the short names by which users may pick a kernel: both of those above, the name of its
// launcher or its symbol, and for a region the name of its function.
std::vector<std::string> short_names(std::string_view name,
                                     const std::optional<std::string>& place = {});

// Tells apart names that have one short name.
std::string name_tag(std::string_view name);

// Returns a short name up to its arguments, its lambda's number or its tag.
std::string_view stem_of(std::string_view short_name);

// Whether `text` is this short name with the tag of the long `name`. That tag says which kernel is
// meant, so the arguments that stand before it do not count.
bool has_name_tag(std::string_view text, std::string_view short_name, std::string_view name);

// Whether `text` is this very short name with a tag from a module's hash or a kernel's id.
bool has_hash_tag(std::string_view text, std::string_view short_name, std::string_view hash);

// Whether it is a region of OpenMP.
bool is_openmp_region(std::string_view name);

}  // namespace zeshim
