#include "base/type_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "base/demangle.hpp"

namespace zeshim {
namespace {

using Parts = std::vector<std::string_view>;

constexpr std::size_t room_for_arguments = 40;
constexpr int deepest_arguments = 2;
constexpr int deepest_search = 6;

bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Where the separator stands outside all brackets.
Parts split(std::string_view text, std::string_view separator) {
    Parts parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (holds("<({[", text.substr(i, 1))) ++depth;
        if (holds(">)}]", text.substr(i, 1))) depth = std::max(depth - 1, 0);
        if (depth > 0 || !text.substr(i).starts_with(separator)) continue;
        parts.push_back(text.substr(start, i - start));
        start = i + separator.size();
    }
    parts.push_back(text.substr(start));
    return parts;
}

// Of one part of a qualified name, such as "void solve<int, 4>(queue&) const".
std::string_view identifier_of(std::string_view part) {
    part = part.substr(0, part.find_first_of("<(["));
    return part.substr(part.rfind(' ') + 1);
}

Parts arguments_of(std::string_view part) {
    const std::size_t open = part.find_first_of("<(");
    if (open == part.npos || part[open] != '<') return {};
    int depth = 0;
    for (std::size_t i = open; i < part.size(); ++i) {
        depth += int{part[i] == '<'} - int{part[i] == '>'};
        if (depth == 0) return split(part.substr(open + 1, i - open - 1), ", ");
    }
    return {};
}

std::string abbreviate(std::string_view type, int depth);

std::string abbreviate_argument(std::string_view argument, int depth) {
    argument = argument.substr(0, argument.find_last_not_of(' ') + 1);
    const bool is_enumerator = argument.starts_with('(') && !argument.starts_with("(anonymous");
    if (is_enumerator) argument.remove_prefix(argument.rfind(')') + 1);
    const std::size_t digits = argument.find_first_not_of("-0123456789");
    if (digits != 0) return std::string(argument.substr(0, digits));
    if (argument.find_first_of(":<") != argument.npos) return abbreviate(argument, depth);
    std::string plain(argument);
    std::ranges::replace(plain, ' ', '_');
    return plain;
}

// As many of the first template arguments as there is room for.
std::string with_arguments(std::string_view part, int depth) {
    const std::string name(identifier_of(part));
    std::string list;
    for (const std::string_view argument :
         depth < deepest_arguments ? arguments_of(part) : Parts{}) {
        const std::string next =
            (list.empty() ? "" : ",") + abbreviate_argument(argument, depth + 1);
        if (name.size() + list.size() + next.size() + 2 > room_for_arguments) break;
        list += next;
    }
    return list.empty() ? name : fmt::format("{}<{}>", name, list);
}

// The innermost name, and the numbers of the lambdas inside it. A last "1" says nothing.
std::string abbreviate(std::string_view type, int depth) {
    Parts parts = split(type, "::");
    std::string lambdas;
    for (; parts.size() > 1; parts.pop_back()) {
        const std::string_view last = parts.back();
        if (last.starts_with('{')) {
            const std::string_view number = last.substr(last.rfind('#') + 1);
            lambdas.insert(0, fmt::format(".{}", number.substr(0, number.find('}'))));
        } else if (!holds(last, "operator()")) {
            break;
        }
    }
    while (lambdas.size() > 2 && lambdas.ends_with(".1")) lambdas.resize(lambdas.size() - 2);
    if (!lambdas.empty()) lambdas.front() = '#';
    return with_arguments(parts.back(), depth) + lambdas;
}

bool is_of_library(std::string_view type) {
    return type.starts_with("sycl::") || type.starts_with("std::");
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

void add_users_types(std::string_view type, int depth, Parts& found) {
    if (!is_of_library(type)) {
        if (is_class(type)) found.push_back(type);
    } else if (depth < deepest_search) {
        for (const std::string_view part : split(type, "::")) {
            for (const auto argument : arguments_of(part))
                add_users_types(argument, depth + 1, found);
        }
    }
}

// The runtime's own kernels are named after the user's, which they wrap.
std::string abbreviate_kernel(std::string_view name, std::string_view type) {
    Parts users;
    if (is_of_library(type)) add_users_types(type, 0, users);
    if (users.empty()) return abbreviate(type, 0);
    const auto lambda =
        std::ranges::find_if(users, [](auto each) { return holds(each, "{lambda"); });
    const std::string own = abbreviate(lambda == users.end() ? users.front() : *lambda, 0);
    if (is_rounded_twin(name)) return own + std::string(rounded_twin_ending);
    if (holds(type, "eduction")) return own + ".reduction";
    return fmt::format("{}.{}", own, abbreviate(type, deepest_arguments));
}

// Returns the last of the identifiers that open a mangled name.
std::string_view first_qualified_name(std::string_view mangled) {
    std::string_view last = mangled;
    mangled.remove_prefix(std::min(mangled.find_first_of("123456789"), mangled.size()));
    for (std::size_t size = 0;; mangled.remove_prefix(size)) {
        const auto [end, error] = std::from_chars(mangled.begin(), mangled.end(), size);
        mangled = {end, mangled.end()};
        if (error != std::errc{} || size == 0 || size > mangled.size()) return last;
        last = mangled.substr(0, size);
    }
}

// Returns "void ns::f<int>(int)" for "Launcher<&(void ns::f<int>(int)), 32>".
std::string_view function_among_arguments(std::string_view type) {
    for (const std::string_view part : split(type, "::")) {
        for (const std::string_view argument : arguments_of(part)) {
            if (argument.starts_with("&(")) return argument.substr(2, argument.rfind(')') - 2);
        }
    }
    return {};
}

// Of `launch<Kernel>(Kernel::Parameters)`, it is the class that does the work.
std::string_view worker_of(std::string_view function) {
    const Parts arguments = arguments_of(split(function, "::").back());
    if (arguments.size() != 1) return function;
    const std::string_view type = arguments[0].substr(0, arguments[0].find_last_not_of(' ') + 1);
    return holds(function, fmt::format(">({}::", type)) ? type : function;
}

}  // namespace

std::string abbreviate_symbol(std::string_view name) {
    // The first few arguments of a longer name seldom tell it from another.
    constexpr std::size_t longest_with_arguments = 1024;
    if (!name.starts_with("_Z")) return std::string(name);
    const std::string readable =
        name.size() > longest_with_arguments ? std::string(name) : demangle(name);
    return readable == name ? std::string(first_qualified_name(name))
                            : abbreviate_kernel(name, readable);
}

std::string abbreviate_launched_function(std::string_view name) {
    // This is how an address is mangled as a template argument.
    if (!holds(name, "XadL_Z")) return {};
    const std::string readable = demangle(name);
    const bool is_twin = is_rounded_twin(name);
    Parts types;
    if (is_twin) {
        add_users_types(readable, 0, types);
    } else {
        types.push_back(readable);
    }
    for (const std::string_view type : types) {
        const std::string_view function = function_among_arguments(type);
        if (function.empty()) continue;
        return abbreviate(worker_of(function), 0) + std::string(is_twin ? rounded_twin_ending : "");
    }
    return {};
}

bool is_rounded_twin(std::string_view name) {
    return name.starts_with("_ZTSN4sycl3_V16detail18RoundedRangeKernel") ||
           name.starts_with("_ZTSN4sycl3_V16detail19__pf_kernel_wrapper");
}

}  // namespace zeshim
