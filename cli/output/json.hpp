#pragma once

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/job.hpp"

// The building blocks of the commands' JSON output.
namespace zeshim::cli {

using Json = nlohmann::ordered_json;

// Raise this version only when a field is removed or changes its meaning.
inline constexpr int output_version = 1;

template <typename Value>
Json json_of(const Value& value) {
    if constexpr (requires { value.has_value(); }) {
        return value ? json_of(*value) : Json();
    } else if constexpr (std::is_convertible_v<Value, std::string_view> ||
                         std::is_arithmetic_v<Value>) {
        return Json(value);
    } else if constexpr (requires { value.begin(); }) {
        Json items = Json::array();
        for (const auto& item : value) items.push_back(json_of(item));
        return items;
    } else {
        Json object;
        Value::fields(value,
                      [&](const char* key, const auto& field) { object[key] = json_of(field); });
        return object;
    }
}

// Writes one JSON object, with each item of its lists on its own line. Only one item at a time is
// held as a tree.
class Document {
public:
    void add(std::string_view key, const Json& value) { start(key) += dumped(value); }

    void add_list(std::string_view key, const auto& items, const auto& convert) {
        start(key) += '[';
        for (const auto& item : items) {
            output_ += output_.back() == '[' ? "\n    " : ",\n    ";
            output_ += dumped(convert(item));
        }
        output_ += items.empty() ? "]" : "\n  ]";
    }

    std::string finish() && { return std::move(output_ += "\n}\n"); }

private:
    // The output is all ASCII, which keeps control characters of every range away from a terminal.
    static std::string dumped(const Json& value) {
        return value.dump(-1, ' ', true, Json::error_handler_t::replace);
    }
    std::string& start(std::string_view key) {
        return output_ += fmt::format(",\n  \"{}\": ", key);
    }

    std::string output_ = fmt::format("{{\n  \"version\": {}", output_version);
};

// Returns the kernel's JSON, including the builds that were tried.
Json json_of_kernel(const KernelRow& row, const Job& job);

}  // namespace zeshim::cli
