#pragma once

#include <string>
#include <string_view>

// Shortens the mangled name of a C++ type or function to a few words.
namespace zeshim {

// Returns the innermost name, with its first template arguments. A name that is not mangled comes
// back unchanged.
std::string abbreviate_symbol(std::string_view name);

// Here and below, `readable` is the demangled form of `name`.
std::string abbreviate_symbol(std::string_view name, std::string_view readable);

// Returns the function, lambda or functor that the kernel only wraps, abbreviated, or else nothing.
std::string abbreviate_launched_code(std::string_view name, std::string_view readable);
bool is_launched_by_framework(std::string_view name, std::string_view readable);

// This test is cheap, and may return true for a name that holds no lambda.
bool may_hold_lambda(std::string_view name);

// DPC++ gives each kernel over a range a twin for a rounded range, and creates only one of the two.
bool is_rounded_twin(std::string_view name);
inline constexpr std::string_view rounded_twin_ending = ".rounded";

}  // namespace zeshim
