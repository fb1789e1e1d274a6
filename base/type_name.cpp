#include "base/type_name.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <vector>

#include "base/demangle.hpp"
#include "base/launched_code.hpp"
#include "base/type_syntax.hpp"

namespace zeshim {
namespace {

using namespace type_syntax;

constexpr std::size_t room_for_arguments = 40;
constexpr int deepest_arguments = 2;
constexpr int deepest_search = 6;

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
    Parts parts = scopes_of(type);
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

void add_users_types(std::string_view type, int depth, Parts& found) {
    if (!is_of_library(type)) {
        if (is_class(type)) found.push_back(type);
    } else if (depth < deepest_search) {
        for (const std::string_view part : scopes_of(type)) {
            for (const auto argument : arguments_of(part))
                add_users_types(argument, depth + 1, found);
        }
    }
}

// The runtime's own kernels are named after the user's, which they wrap.
struct Unwrapped {
    std::string_view type;
    std::string ending;  // that tells the runtime's kernel from the user's
};

Unwrapped without_runtime(std::string_view name, std::string_view type) {
    Parts users;
    if (is_of_library(type)) add_users_types(type, 0, users);
    if (users.empty()) return {type};
    const auto lambda =
        std::ranges::find_if(users, [](auto each) { return holds(each, "{lambda"); });
    const std::string_view own = lambda == users.end() ? users.front() : *lambda;
    if (is_rounded_twin(name)) return {own, std::string(rounded_twin_ending)};
    if (holds(type, "eduction")) return {own, ".reduction"};
    return {own, '.' + abbreviate(type, deepest_arguments)};
}

// Lambdas are numbered for each list of parameters, so the first ones of a function may differ in
// nothing else. Returns "(int,double)", or nothing for another type.
std::string lambda_parameters(std::string_view type) {
    const std::string_view last = scopes_of(type).back();
    if (!last.starts_with("{lambda(")) return {};
    std::string list;
    for (std::string_view parameter : parameters_of(last)) {
        parameter = parameter.substr(0, parameter.find_last_not_of("&*") + 1);
        if (parameter.ends_with(" const"))
            parameter.remove_suffix(std::string_view(" const").size());
        list += (list.empty() ? "" : ",") + abbreviate_argument(parameter, deepest_arguments);
    }
    return fmt::format("({})", list);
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

}  // namespace

std::string abbreviate_symbol(std::string_view name) {
    return abbreviate_symbol(name, demangle(name));
}

std::string abbreviate_symbol(std::string_view name, std::string_view readable) {
    // The first few arguments of a longer name seldom tell it from another.
    constexpr std::size_t longest_with_arguments = 1024;
    if (!name.starts_with("_Z")) return std::string(name);
    if (readable == name || name.size() > longest_with_arguments)
        return std::string(first_qualified_name(name));
    const auto [type, ending] = without_runtime(name, readable);
    return abbreviate(type, 0) + ending;
}

std::string abbreviate_launched_code(std::string_view name, std::string_view readable) {
    if (readable == name) return {};
    const auto [type, ending] = without_runtime(name, readable);
    const std::string_view code = launched_code(type).name;
    return code.empty() ? "" : abbreviate(code, 0) + lambda_parameters(code) + ending;
}

bool is_launched_by_framework(std::string_view name, std::string_view readable) {
    return launched_code(without_runtime(name, readable).type).is_in_framework;
}

bool may_hold_lambda(std::string_view name) { return name.starts_with("_Z") && holds(name, "Ul"); }

bool is_rounded_twin(std::string_view name) {
    return name.starts_with("_ZTSN4sycl3_V16detail18RoundedRangeKernel") ||
           name.starts_with("_ZTSN4sycl3_V16detail19__pf_kernel_wrapper");
}

}  // namespace zeshim
