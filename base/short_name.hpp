#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

// A tag, which follows a short name and an '@', is the start of a hash.
inline constexpr std::size_t tag_digits = 6;

// Returns what its author would call a kernel, in at most 48 bytes: "Ring", "Tile<float,4>",
// "solve#2" for the second lambda of `solve`, or "solve:31" for an OpenMP region. It follows from
// the name alone.
std::string short_name(std::string_view name);

// Returns the short name, given also the demangled name as `readable`. A lambda is named by its
// place, as in "solver.cpp:31", if the place is known.
std::string short_name(std::string_view name, std::string_view readable,
                       const std::optional<std::string>& place);

// Returns all the short names by which users may pick a kernel: both forms above, the name of its
// launcher or its symbol, and for an OpenMP region the name of its function.
std::vector<std::string> short_names(std::string_view name,
                                     const std::optional<std::string>& place = {});

// Returns the tag that tells apart full names which share one short name.
std::string name_tag(std::string_view name);

// Returns a short name up to its arguments, its lambda's number or its tag.
std::string_view stem_of(std::string_view short_name);

// Whether `text` is `short_name` with the tag of the full `name`. That tag says which kernel is
// meant, so the template arguments before it are ignored.
bool has_name_tag(std::string_view text, std::string_view short_name, std::string_view name);

// Whether `text` is exactly `short_name` with a tag from `hash`, a module's hash or a kernel's id.
bool has_hash_tag(std::string_view text, std::string_view short_name, std::string_view hash);

bool is_openmp_region(std::string_view name);

}  // namespace zeshim
