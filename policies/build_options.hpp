#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/module_source.hpp"

// Reading and editing the compiler's options.
namespace zeshim::build_options {

// Returns the option, as spelled, that pins the kernel's register size, or any kernel's if no name
// is given. The auto option is not a pin.
std::optional<std::string> find_register_pin(std::string_view flags,
                                             std::optional<std::string_view> kernel);

bool builds_library(std::string_view flags);
bool selects_vector_backend(std::string_view flags);

// Returns the first option of `flags` that `others` lacks under any prefix, ignoring values.
std::optional<std::string> first_not_in(std::string_view flags, std::string_view others);

void add(ModuleSource& source, std::string_view option);

// Returns a source's options and constants in a form that ignores order and spacing, in which
// runtimes differ. The result is empty for a native binary, which records its own.
std::string canonical(const ModuleSource& source);

// Removes the auto option, which the driver refuses beside an explicit register size.
std::string without_auto_size(std::string_view flags);
std::string size_option(std::uint32_t registers, bool vector_backend);

// A pattern has one glob for each word of an option, such as "-g" or "-ze-opt-level *".
std::string remove(std::string_view flags, std::span<const std::string> patterns);

}  // namespace zeshim::build_options
