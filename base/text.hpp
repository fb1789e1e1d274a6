#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Numbers and lists, as people read them.
namespace zeshim {

std::string with_commas(std::uint64_t number);                    // "12,345"
std::string figure_text(std::optional<std::uint32_t> figure);     // "12,345", or "?"
std::string counted(std::uint64_t count, std::string_view noun);  // "1 kernel", "2 launches"
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
// "exited with status 3", or "was killed by signal 11 (Segmentation fault)".
std::string exit_text(int exit_code, int signal);

}  // namespace zeshim
