// Splits a demangled name into its parts.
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

// These two functions take one part from `scopes_of`, such as "void solve<int, 4>(queue&) const".
std::string_view identifier_of(std::string_view part);
Parts arguments_of(std::string_view part);
// Returns the parameter types of a lambda such as "{lambda(int, float&)#2}".
Parts parameters_of(std::string_view lambda);

// Whether a template argument is a class, and not a number or a built-in type.
bool is_class(std::string_view argument);
// Whether the type belongs to SYCL or to the standard library.
bool is_of_library(std::string_view type);

}  // namespace zeshim::type_syntax
