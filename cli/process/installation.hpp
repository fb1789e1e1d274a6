#pragma once

#include <optional>
#include <string>

// The files of this command's own build tree or installation.
namespace zeshim::cli {

inline constexpr const char* library_name = "libzeshim.so";

std::string own_program();
// Throws if there is none.
std::string find_library();

// Takes a name such as "openmp".
std::optional<std::string> find_preset(const std::string& name);

}  // namespace zeshim::cli
