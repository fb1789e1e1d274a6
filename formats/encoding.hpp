#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "base/bytes.hpp"

// Encodes a record for the cache or for the worker, as "NAME SIZE:VALUE\n" for each of its
// `fields`, in order. Numbers are decimal, an enum is its name from `names_of`, an absent value is
// left out, and a list repeats its name. JSON would not do: flags, paths and code need not be
// UTF-8.
namespace zeshim::fields {

template <typename T>
inline constexpr bool is_bytes = std::is_same_v<T, std::string> || std::is_same_v<T, Bytes>;

template <typename T>
std::string encode(const T& value);
// Throws FormatError.
template <typename T>
T decode(std::string_view encoded);

class Writer {
public:
    template <typename T>
    void operator()(std::string_view name, const T& value) {
        const std::string content = encode(value);
        encoded.append(fmt::format("{} {}:", name, content.size())).append(content).append("\n");
    }
    template <typename T>
    void operator()(std::string_view name, const std::optional<T>& value) {
        if (value) (*this)(name, *value);
    }
    template <typename T, typename = std::enable_if_t<!is_bytes<std::vector<T>>>>
    void operator()(std::string_view name, const std::vector<T>& values) {
        for (const T& value : values) (*this)(name, value);
    }

    std::string encoded;
};

class Reader {
public:
    template <typename T>
    void operator()(std::string_view name, T& value) {
        if (!is_next(name)) throw FormatError(fmt::format("the field {} is missing", name));
        rest.remove_prefix(name.size() + 1);
        const std::size_t colon = rest.find(':');
        const auto size = decode<std::size_t>(rest.substr(0, colon));
        if (colon == rest.npos || size >= rest.size() - colon - 1) {
            throw FormatError(fmt::format("the field {} is cut short", name));
        }
        value = decode<T>(rest.substr(colon + 1, size));
        rest.remove_prefix(colon + 1 + size + 1);
    }
    template <typename T>
    void operator()(std::string_view name, std::optional<T>& value) {
        if (is_next(name)) (*this)(name, value.emplace());
    }
    template <typename T, typename = std::enable_if_t<!is_bytes<std::vector<T>>>>
    void operator()(std::string_view name, std::vector<T>& values) {
        while (is_next(name)) (*this)(name, values.emplace_back());
    }

    bool is_next(std::string_view name) const {
        return rest.starts_with(name) && rest.substr(name.size()).starts_with(' ');
    }

    std::string_view rest;
};

template <typename T>
std::string encode(const T& value) {
    if constexpr (is_bytes<T>) {
        return {value.begin(), value.end()};
    } else if constexpr (std::is_enum_v<T>) {
        return std::string(names_of(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_integral_v<T>) {
        return fmt::format("{}", +value);
    } else {
        Writer writer;
        T::fields(value, writer);
        return std::move(writer.encoded);
    }
}

template <typename T>
T decode(std::string_view encoded) {
    T value{};
    if constexpr (is_bytes<T>) {
        value.assign(encoded.begin(), encoded.end());
    } else if constexpr (std::is_enum_v<T>) {
        const auto names = names_of(value);
        const auto found = std::ranges::find(names, encoded);
        if (found == names.end()) throw FormatError("a field holds an unknown name");
        value = static_cast<T>(found - names.begin());
    } else if constexpr (std::is_same_v<T, bool>) {
        value = decode<unsigned>(encoded) != 0;
    } else if constexpr (std::is_integral_v<T>) {
        const char* const last = std::to_address(encoded.end());
        const auto [end, error] = std::from_chars(std::to_address(encoded.begin()), last, value);
        if (error != std::errc{} || end != last) throw FormatError("a field holds no number");
    } else {
        Reader reader{encoded};
        T::fields(value, reader);
        if (!reader.rest.empty()) throw FormatError("a record has an unknown field");
    }
    return value;
}

}  // namespace zeshim::fields
