#include "base/text.hpp"

#include <fmt/format.h>

#include <cstring>

namespace zeshim {

std::string with_commas(std::uint64_t number) {
    if (number < 1000) return std::to_string(number);
    return fmt::format("{},{:03}", with_commas(number / 1000), number % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
    const std::string_view plural = noun.ends_with("ch") || noun.ends_with('s') ? "es" : "s";
    return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : plural);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    std::string all;
    for (const std::string& part : parts) {
        if (&part != parts.data()) all += separator;
        all += part;
    }
    return all;
}

std::string figure_text(std::optional<std::uint32_t> figure) {
    return figure ? with_commas(*figure) : "?";
}

std::string exit_text(int exit_code, int signal) {
    if (signal == 0) return fmt::format("exited with status {}", exit_code);
    return fmt::format("was killed by signal {} ({})", signal, ::strsignal(signal));
}

}  // namespace zeshim
