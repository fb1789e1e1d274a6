#include "cli/manual/escape.hpp"

#include <algorithm>
#include <cctype>

#include "cli/output/terminal.hpp"

namespace zeshim::cli::manual {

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
        return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
    };
    if (!plain.empty() && std::ranges::all_of(plain, is_ordinary)) return std::string(plain);
    std::string word = "'";
    for (const char c : plain) word += c == '\'' ? R"('\'')" : std::string(1, c);
    return word + '\'';
}

std::string shell_words(const Words& plain) {
    Words words;
    for (const std::string& word : plain) words.push_back(shell_word(word));
    return joined(words, " ");
}

std::string roff_text(std::string_view plain) {
    std::string escaped = plain.starts_with('.') ? R"(\&)" : "";
    for (const char c : plain) {
        switch (c) {
            case '\\':
                escaped += R"(\e)";
                break;
            case '-':
                escaped += R"(\-)";
                break;
            case '\'':
                escaped += R"(\(aq)";
                break;
            case '"':
                escaped += R"(\(dq)";
                break;
            case '`':
                escaped += R"(\(ga)";
                break;
            case '^':
                escaped += R"(\(ha)";
                break;
            case '~':
                escaped += R"(\(ti)";
                break;
            case '\n':
                escaped += ' ';
                break;
            default:
                escaped += c;
        }
    }
    return escaped;
}

}  // namespace zeshim::cli::manual
