// The parts of a demangled name.
#pragma once

#include <string_view>
#include <vector>

namespace zeshim::type_syntax {

using Parts = std::vector<std::string_view>;

inline bool holds(std::string_view text, std::string_view part) {
    return text.find(part) != text.npos;
}

// Returns the scopes of a qualified name, and the name itself last.
Parts scopes_of(std::string_view type);

// These two are for one such part, as in "void solve<int, 4>(queue&) const".
std::string_view identifier_of(std::string_view part);
Parts arguments_of(std::string_view part);
// Of a lambda, as in "{lambda(int, float&)#2}".
Parts parameters_of(std::string_view lambda);

// Whether a template argument is a class, and no number or built-in type.
bool is_class(std::string_view argument);
// Whether it belongs to SYCL or to the standard library.
bool is_of_library(std::string_view type);

}  // namespace zeshim::type_syntax
