#include "cli/manual/escape.hpp"

#include <map>

namespace zeshim::cli::manual {

std::string shell_words(const Words& plain) {
    Words words;
    for (const std::string& word : plain) words.push_back(shell_word(word));
    return joined(words, " ");
}

std::string roff_text(std::string_view plain) {
    const std::map<char, std::string> special{{'\\', R"(\e)"},  {'-', R"(\-)"},   {'\'', R"(\(aq)"},
                                              {'"', R"(\(dq)"}, {'`', R"(\(ga)"}, {'^', R"(\(ha)"},
                                              {'~', R"(\(ti)"}, {'\n', " "}};
    std::string escaped = plain.starts_with('.') ? R"(\&)" : "";
    for (const char c : plain) escaped += special.contains(c) ? special.at(c) : std::string(1, c);
    return escaped;
}

}  // namespace zeshim::cli::manual
