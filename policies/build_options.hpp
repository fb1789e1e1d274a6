#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "formats/module_source.hpp"

// Reading and editing the compiler's options.
namespace zeshim::build_options {

// The option, as spelled, by which the application fixed this kernel's register size.
// Without a kernel name, any kernel's. The auto option is no pin.
std::optional<std::string> find_register_pin(std::string_view flags,
                                             std::optional<std::string_view> kernel);

bool builds_library(std::string_view flags);
bool selects_vector_backend(std::string_view flags);

// The first option of `flags` that `others` lacks under any prefix. Values are not compared.
std::optional<std::string> first_not_in(std::string_view flags, std::string_view others);

void add(ModuleSource& source, std::string_view option);

// The options and constants that a source is built with, in a form that leaves out their order and
// spacing, in which runtimes differ. A native binary records its own, and so has none.
std::string canonical(const ModuleSource& source);

// The driver refuses the auto option beside a size.
std::string without_auto_size(std::string_view flags);
std::string size_option(std::uint32_t registers, bool vector_backend);

// Each pattern is one glob for each word of an option, such as "-g" or "-ze-opt-level *".
std::string remove(std::string_view flags, std::span<const std::string> patterns);

}  // namespace zeshim::build_options
