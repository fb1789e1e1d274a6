#pragma once

#include <optional>
#include <string>

// Finds the files of this command's own build tree or installation.
namespace zeshim::cli {

inline constexpr const char* library_name = "libzeshim.so";

std::string own_program();
// Returns the path of libzeshim.so, and throws if the library is missing.
std::string find_library();

// Returns the path of the preset with a name such as "openmp", if there is one.
std::optional<std::string> find_preset(const std::string& name);

}  // namespace zeshim::cli
