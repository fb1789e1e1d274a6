#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Reads JSON independently of the product's own reader. A missing key or a wrong type throws.
namespace zeshim::test {

class Json {
public:
    static Json parse(std::string_view text);

    Json operator[](std::string_view key) const;
    [[nodiscard]] bool has(std::string_view key) const;  // present and not null
    [[nodiscard]] std::vector<Json> items() const;       // of an array

    // These return the member `key` or, without a key, this value itself.
    [[nodiscard]] std::string text(std::string_view key = {}) const;
    [[nodiscard]] std::uint64_t number(std::string_view key = {}) const;
    [[nodiscard]] double real(std::string_view key = {}) const;
    [[nodiscard]] bool flag(std::string_view key = {}) const;

    [[nodiscard]] std::string dump() const;

private:
    struct Value;
    explicit Json(std::shared_ptr<const Value> value) : value_(std::move(value)) {}

    std::shared_ptr<const Value> value_;
};

// Lines of JSON Lines files, in order.
struct Records : std::vector<Json> {
    [[nodiscard]] Records where(std::string_view key, std::string_view text) const;
    [[nodiscard]] Records of_type(std::string_view type) const { return where("type", type); }
    // Returns the only record, and throws unless there is exactly one.
    [[nodiscard]] Json only() const;
    [[nodiscard]] std::uint64_t sum(std::string_view key) const;

    // Returns the one "kernel" record of that name, ignoring the records of further searches.
    [[nodiscard]] Json kernel(std::string_view name) const;
    // Returns the kernel's decision and reason, such as "kept/no_gain".
    [[nodiscard]] std::string verdict(std::string_view name) const;
    // Returns the kernel's "launches" records, for sum().
    [[nodiscard]] Records launches(std::string_view name) const;
};

// Ignores a last line that has no newline.
Records parse_records(std::string_view text);
// Reads all *.jsonl files under `dir`. A missing folder has no records.
Records read_logs(const std::string& dir);

std::ostream& operator<<(std::ostream& stream, const Json& json);
std::ostream& operator<<(std::ostream& stream, const Records& records);

}  // namespace zeshim::test
