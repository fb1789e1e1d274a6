#include "analysis/differences.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>

namespace zeshim {
namespace {

using Words = std::vector<std::string_view>;

bool is_of_word(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

std::string_view briefly(std::string_view word) {
    if (word == "true") return "1";
    if (word == "false") return "0";
    const std::size_t digits = word.find_first_not_of("-0123456789");
    return digits == 0 ? word : word.substr(0, digits);
}

// Namespaces are left out.
Words words_of_arguments(std::string_view name) {
    Words words;
    int depth = 0;
    for (const char* at = name.begin(); at != name.end();) {
        const char* const end = std::find_if_not(at, name.end(), is_of_word);
        depth += int{*at == '<'} - int{*at == '>'};
        if (depth > 0 && end != at && end != name.end() && *end != ':')
            words.push_back(briefly({at, end}));
        at = std::max(end, std::next(at));
    }
    return words;
}

// Names that agree in all their words before `position`.
struct Alike {
    std::vector<std::size_t> names;
    std::size_t position = 0;
};

}  // namespace

std::vector<Words> telling_arguments(const Words& names) {
    std::vector<Words> words;
    for (const std::string_view name : names) words.push_back(words_of_arguments(name));
    std::vector<Words> telling(names.size());
    std::vector<Alike> pending{{std::vector<std::size_t>(names.size())}};
    std::iota(pending[0].names.begin(), pending[0].names.end(), 0);
    while (!pending.empty()) {
        const auto [group, position] = std::move(pending.back());
        pending.pop_back();
        std::map<std::string_view, std::vector<std::size_t>> by_word;
        for (const std::size_t name : group) {
            if (position < words[name].size()) by_word[words[name][position]].push_back(name);
        }
        for (auto& [word, bearers] : by_word) {
            if (bearers.size() < group.size()) {
                for (const std::size_t name : bearers) telling[name].push_back(word);
            }
            if (bearers.size() > 1) pending.push_back({std::move(bearers), position + 1});
        }
    }
    return telling;
}

}  // namespace zeshim
