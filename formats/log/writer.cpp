#include "formats/log/writer.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace zeshim::log {
namespace {

// Escaping makes text at most six times as long, and a record has two long fields at most.
constexpr std::size_t max_text_bytes = max_line_bytes / 16;

// Only scalars become nlohmann values: its arrays and objects allocate in their destructors,
// which would end the application when memory is short.
class LineWriter {
public:
    template <typename T>
    void operator()(std::string_view key, const T& value) {
        separate();
        line_.append("\"").append(key).append("\":");
        write(value);
    }

    std::string finish() { return std::move(line_ += "}\n"); }

private:
    void separate() {
        if (line_.back() != '{' && line_.back() != '[') line_ += ',';
    }

    template <typename T>
    requires std::is_arithmetic_v<T>
    void write(T number) { line_ += fmt::format("{}", number); }

    void write(std::string_view chars) {
        const nlohmann::json value(std::string(chars.substr(0, max_text_bytes)));
        line_ += value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    template <typename T>
    requires std::is_aggregate_v<T>
    void write(const T& object) {
        line_ += '{';
        T::fields(object, *this);
        line_ += '}';
    }

    template <typename T>
    void write(const std::optional<T>& value) {
        if (value) return write(*value);
        line_ += "null";
    }

    template <typename T>
    void write(const std::vector<T>& values) {
        line_ += '[';
        for (const T& value : values) {
            separate();
            write(value);
        }
        line_ += ']';
    }

    std::string line_ = "{";
};

}  // namespace

std::string to_line(const Stamp& stamp, AnyRecord record) {
    LineWriter writer;
    writer("v", format_version);
    std::visit(
        [&]<typename Record>(const Record* typed) {
            writer("type", Record::type);
            Stamp::fields(stamp, writer);
            Record::fields(*typed, writer);
        },
        record);
    return writer.finish();
}

}  // namespace zeshim::log
