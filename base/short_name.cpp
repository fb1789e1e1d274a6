#include "base/short_name.hpp"

#include <fmt/core.h>

#include <cctype>
#include <optional>

#include "base/demangle.hpp"
#include "base/hash.hpp"
#include "base/type_name.hpp"

namespace zeshim {
namespace {

constexpr std::string_view region_prefix = "__omp_offloading_";

struct Region {
    std::string_view symbol;  // of the function that holds it
    std::string_view line;
};

// "__omp_offloading_DEVICE_FILE_FUNCTION_lLINE", of which the first two change with each copy.
std::optional<Region> region_of(std::string_view name) {
    if (!is_openmp_region(name)) return std::nullopt;
    name.remove_prefix(region_prefix.size());
    const std::size_t function = name.find('_', name.find('_') + 1) + 1;
    const std::size_t line = name.rfind("_l");
    if (function == 0 || line == name.npos || line <= function) return std::nullopt;
    return Region{name.substr(function, line - function), name.substr(line + 2)};
}

// Fortran's symbols end in '_', and start with the module or the procedure that contains them.
std::string function_of(std::string_view symbol) {
    if (symbol.starts_with("_Z") || !symbol.ends_with('_')) return abbreviate_symbol(symbol);
    for (const std::string_view separator : {"_mp_", "_MP_", "_ip_", "_IP_"}) {
        const std::size_t at = symbol.rfind(separator);
        if (at != symbol.npos) symbol.remove_prefix(at + separator.size());
    }
    return std::string(symbol.substr(0, symbol.find_last_not_of('_') + 1));
}

std::string fitted(std::string shown, std::string_view name) {
    constexpr std::size_t longest = 48;
    if (shown.empty()) shown = name;
    if (shown.size() <= longest) return shown;
    // Not inside a UTF-8 character.
    const auto start_of_character = [&](std::size_t at) {
        for (int left = 3; left > 0 && (shown[at] & 0xc0) == 0x80; --left) ++at;
        return at;
    };
    return fmt::format("{}..{}@{}", shown.substr(0, start_of_character(20)),
                       shown.substr(start_of_character(shown.size() - 16)), name_tag(name));
}

}  // namespace

std::string short_name(std::string_view name) { return short_name(name, demangle(name), {}); }

std::string short_name(std::string_view name, std::string_view readable,
                       const std::optional<std::string>& place) {
    if (const auto region = region_of(name))
        return fitted(fmt::format("{}:{}", function_of(region->symbol), region->line), name);
    std::string shown = abbreviate_launched_code(name, readable);
    if (shown.empty()) shown = abbreviate_symbol(name, readable);
    // The arguments of a template tell more than the line that all of its instances share.
    const std::size_t number = shown.find_first_of("<#");
    if (place && number != shown.npos && shown[number] == '#') {
        const std::size_t dot = shown.rfind('.');
        const bool has_ending =
            dot != shown.npos && std::isdigit(static_cast<unsigned char>(shown[dot + 1])) == 0;
        shown = *place + (has_ending ? shown.substr(dot) : "");
    }
    return fitted(shown, name);
}

std::vector<std::string> short_names(std::string_view name,
                                     const std::optional<std::string>& place) {
    if (const auto region = region_of(name)) {
        return {short_name(name),
                fitted(fmt::format("{}:{}", abbreviate_symbol(region->symbol), region->line), name),
                function_of(region->symbol)};
    }
    const std::string readable = demangle(name);
    std::vector<std::string> names{fitted(abbreviate_symbol(name, readable), name),
                                   short_name(name, readable, {})};
    if (place) names.push_back(short_name(name, readable, place));
    return names;
}

std::string name_tag(std::string_view name) { return Hash().add(name).hex().substr(0, tag_digits); }

std::string_view stem_of(std::string_view short_name) {
    return short_name.substr(0, short_name.find_first_of("<#@"));
}

bool has_name_tag(std::string_view text, std::string_view short_name, std::string_view name) {
    return text.find('@') != text.npos && stem_of(text) == stem_of(short_name) &&
           text.ends_with('@' + name_tag(name));
}

bool has_hash_tag(std::string_view text, std::string_view short_name, std::string_view hash) {
    return !hash.empty() && text == fmt::format("{}@{}", short_name, hash.substr(0, tag_digits));
}

bool is_openmp_region(std::string_view name) { return name.starts_with(region_prefix); }

}  // namespace zeshim
