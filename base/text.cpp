#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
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

std::string upper_case(std::string text) {
    for (char& letter : text) {
        if (letter >= 'a' && letter <= 'z') letter -= 'a' - 'A';
    }
    return text;
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
    std::string all;
    for (const std::string& part : parts) {
        if (&part != parts.data()) all += separator;
        all += part;
    }
    return all;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    std::size_t start = text.find_first_not_of(separators);
    while (start != std::string_view::npos) {
        const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
        parts.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return parts;
}

std::string backslashed(std::string_view plain, std::string_view special) {
    std::string escaped;
    for (const char c : plain) {
        if (special.find(c) != std::string_view::npos) escaped += '\\';
        escaped += c;
    }
    return escaped;
}

std::string shell_word(std::string_view plain) {
    const auto is_ordinary = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '/';
    };
    if (!plain.empty() && std::ranges::all_of(plain, is_ordinary)) return std::string(plain);
    std::string word = "'";
    for (const char c : plain) word += c == '\'' ? R"('\'')" : std::string(1, c);
    return word + '\'';
}

std::string figure_text(std::optional<std::uint32_t> figure) {
    return figure ? with_commas(*figure) : "?";
}

std::string exit_text(int exit_code, int signal) {
    if (signal == 0) return fmt::format("exited with status {}", exit_code);
    return fmt::format("was killed by signal {} ({})", signal, ::strsignal(signal));
}

}  // namespace zeshim
