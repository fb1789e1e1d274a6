#include "base/type_syntax.hpp"

#include <algorithm>
#include <array>

namespace zeshim::type_syntax {
namespace {

// Splits where the separator stands outside all brackets.
Parts split_outside(std::string_view text, std::string_view separator) {
    Parts parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        if (letter == '<' || letter == '(' || letter == '{' || letter == '[') ++depth;
        if (letter == '>' || letter == ')' || letter == '}' || letter == ']')
            depth = std::max(depth - 1, 0);
        if (depth > 0 || letter != separator.front() || !text.substr(i).starts_with(separator))
            continue;
        parts.push_back(text.substr(start, i - start));
        start = i + separator.size();
        i = start - 1;
    }
    parts.push_back(text.substr(start));
    return parts;
}

}  // namespace

Parts scopes_of(std::string_view type) { return split_outside(type, "::"); }

std::string_view identifier_of(std::string_view part) {
    part = part.substr(0, part.find_first_of("<(["));
    return part.substr(part.rfind(' ') + 1);
}

Parts arguments_of(std::string_view part) {
    constexpr std::string_view call = "operator()";
    if (part.starts_with(call)) part.remove_prefix(call.size());
    const std::size_t open = part.find_first_of("<(");
    if (open == part.npos || part[open] != '<') return {};
    int depth = 0;
    for (std::size_t i = open; i < part.size(); ++i) {
        depth += int{part[i] == '<'} - int{part[i] == '>'};
        if (depth != 0) continue;
        const std::string_view list = part.substr(open + 1, i - open - 1);
        return split_outside(list.substr(0, list.find_last_not_of(' ') + 1), ", ");
    }
    return {};
}

Parts parameters_of(std::string_view lambda) {
    const std::size_t start = lambda.find('(') + 1;
    return split_outside(lambda.substr(start, lambda.rfind(')') - start), ", ");
}

bool is_class(std::string_view argument) {
    constexpr std::array<std::string_view, 13> built_in{
        "bool",  "char",   "double", "false",    "float", "int",     "long",
        "short", "signed", "true",   "unsigned", "void",  "_Float16"};
    const std::string_view word = argument.substr(0, argument.find_first_of(" *&"));
    return argument.starts_with("(anonymous") ||
           (argument.find_first_of("(-0123456789") != 0 && !argument.empty() &&
            std::ranges::count(built_in, word) == 0);
}

bool is_of_library(std::string_view type) {
    return type.starts_with("sycl::") || type.starts_with("std::");
}

}  // namespace zeshim::type_syntax
