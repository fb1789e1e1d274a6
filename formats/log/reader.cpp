#include "formats/log/reader.hpp"

#include <fmt/core.h>
#include <simdjson.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <functional>
#include <limits>
#include <tuple>

namespace zeshim::log {
namespace {

namespace dom = simdjson::dom;

constexpr std::size_t chunk_bytes = std::size_t{64} << 10;
constexpr std::size_t max_bad_first_lines = 16;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

template <typename Value>
bool convert(dom::element element, Value& value);

// Fills fields from an object. It is quickest when they are asked for in the writer's order.
class Fields {
public:
    explicit Fields(dom::object object) : object_(object), next_(object.begin()) {}

    template <typename Value>
    void operator()(std::string_view key, Value& value) {
        dom::element element;
        if (!find(key, element) || element.is_null()) {
            value = Value{};
        } else if (!convert(element, value)) {
            bad_key_ = key;
        }
    }

    std::string_view bad_key() const { return bad_key_; }

private:
    bool find(std::string_view key, dom::element& element) {
        if (next_ == object_.end() || !next_.key_equals(key)) {
            return object_.at_key(key).get(element) == simdjson::SUCCESS;
        }
        element = next_.value();
        ++next_;
        return true;
    }

    dom::object object_;
    dom::object::iterator next_;
    std::string_view bad_key_;
};

bool convert_whole_number(dom::element element, std::uint64_t& value) {
    if (element.get(value) == simdjson::SUCCESS) return true;
    // Data-frame libraries write 128 back as 128.0.
    double real = 0;
    if (element.get(real) != simdjson::SUCCESS || real < 0 || real > 0x1p53) return false;
    value = static_cast<std::uint64_t>(real);
    return static_cast<double>(value) == real;
}

template <typename Value>
bool convert(dom::element element, Value& value) {
    if constexpr (std::is_same_v<Value, std::string>) {
        std::string_view chars;
        if (element.get(chars) != simdjson::SUCCESS) return false;
        value = chars;
        return true;
    } else if constexpr (std::is_unsigned_v<Value> && !std::is_same_v<Value, bool>) {
        std::uint64_t wide = 0;
        if (!convert_whole_number(element, wide)) return false;
        value = static_cast<Value>(wide);
        return wide <= std::numeric_limits<Value>::max();
    } else if constexpr (requires(Fields & fields) { Value::fields(value, fields); }) {
        dom::object object;
        if (element.get(object) != simdjson::SUCCESS) return false;
        Fields fields(object);
        Value::fields(value, fields);
        return fields.bad_key().empty();
    } else if constexpr (requires { value.has_value(); }) {
        return convert(element, value.emplace());
    } else if constexpr (requires { value.emplace_back(); }) {
        dom::array items;
        if (element.get(items) != simdjson::SUCCESS) return false;
        value.clear();
        for (const dom::element item : items) {
            if (!convert(item, value.emplace_back())) return false;
        }
        return true;
    } else {
        return element.get(value) == simdjson::SUCCESS;
    }
}

}  // namespace

class Reader::State {
public:
    // Fills at most the given bytes and returns how many: 0 at the end.
    using Source = std::function<std::size_t(char*, std::size_t)>;

    std::optional<std::string> read(const Source& source, Sink& sink) {
        sink_ = &sink;
        line_ = 0;
        is_log_ = false;
        held_back_.clear();
        split_lines(source);
        if (is_log_) return std::nullopt;
        return line_ == 0
                   ? "it is empty"
                   : "it is not a zeshim log, which is UTF-8 with one JSON record on each line";
    }

private:
    bool goes_on() const { return sink_->wants_more() && held_back_.size() < max_bad_first_lines; }

    void split_lines(const Source& source) {
        std::size_t kept = 0;  // the start of a line, at the front of the buffer
        bool discarding = false;
        while (const std::size_t got = source(buffer_.data() + kept, chunk_bytes)) {
            std::string_view rest(buffer_.data(), kept + got);
            for (std::size_t end = rest.find('\n', kept); end != rest.npos; end = rest.find('\n')) {
                if (!std::exchange(discarding, false)) read_line(rest.substr(0, end), true);
                if (!goes_on()) return;
                rest.remove_prefix(end + 1);
            }
            if (!discarding && rest.size() > max_line_bytes) {
                read_line(rest, true);
                if (!is_log_) return;
                discarding = true;
            }
            kept = discarding ? 0 : rest.size();
            std::memmove(buffer_.data(), rest.data(), kept);
        }
        if (kept > 0) read_line({buffer_.data(), kept}, false);
    }

    void read_line(std::string_view line, bool complete) {
        ++line_;
        if (line.size() > max_line_bytes)
            return skip(fmt::format("the line is longer than {} bytes", max_line_bytes));
        if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
        if (line.find_first_not_of(" \t\r") == line.npos) return;
        dom::object object;
        if (parser_.parse(line.data(), line.size(), false).get(object) != simdjson::SUCCESS) {
            skip(complete ? "the line is not a JSON object" : "the last line is truncated");
            if (!complete && is_log_) sink_->ends_in_line(false);
            return;
        }
        read_record(Fields(object));
        if (!complete && is_log_) sink_->ends_in_line(true);
    }

    void read_record(Fields fields) {
        std::uint64_t version = 0;
        std::string_view type;
        fields("v", version);
        fields("type", type);
        if (version == 0 || type.empty()) return skip("the line is not a zeshim record");
        if (version > format_version) {
            throw FormatError(fmt::format(
                "line {} is in log format {}, and zeshim {} reads up to format {}: upgrade it",
                line_, version, ZESHIM_VERSION, format_version));
        }
        if (!std::exchange(is_log_, true)) {
            for (const auto& [line, why] : std::exchange(held_back_, {})) sink_->skip(line, why);
        }
        const bool known = std::apply(
            [&](auto&... record) { return (deliver(type, fields, record) || ...); }, records_);
        if (!known) skip(fmt::format("the record type \"{}\" is unknown here", type.substr(0, 64)));
    }

    template <typename Record>
    bool deliver(std::string_view type, Fields& fields, Record& record) {
        if (type != Record::type) return false;
        Stamp::fields(stamp_, fields);
        Record::fields(record, fields);
        std::string_view bad_key = fields.bad_key();
        if constexpr (requires { record.kernel_id; }) {
            if (record.kernel_id.empty()) bad_key = "kernel_id";
        }
        if (bad_key.empty()) {
            sink_->take(stamp_, &record);
        } else {
            skip(fmt::format("the {} record has no valid \"{}\"", type, bad_key));
        }
        return true;
    }

    // A foreign file gets one message, so nothing is reported before the first record.
    void skip(std::string why) {
        if (is_log_) return sink_->skip(line_, why);
        held_back_.emplace_back(line_, std::move(why));
    }

    dom::parser parser_;
    std::vector<char> buffer_ =
        std::vector<char>(max_line_bytes + chunk_bytes + simdjson::SIMDJSON_PADDING);
    // Reused, so that their strings are allocated once.
    Stamp stamp_;
    AllRecords::OneOfEach records_;
    Sink* sink_ = nullptr;
    std::size_t line_ = 0;
    bool is_log_ = false;
    std::vector<std::pair<std::size_t, std::string>> held_back_;
};

Reader::Reader() : state_(std::make_unique<State>()) {}

Reader::~Reader() = default;

std::optional<std::string> Reader::read(const File& file, Sink& sink) {
    const auto source = [&](char* into, std::size_t room) {
        const ssize_t got = TEMP_FAILURE_RETRY(::read(file.descriptor(), into, room));
        if (got < 0) throw_errno("read", file.path());
        return static_cast<std::size_t>(got);
    };
    return state_->read(source, sink);
}

std::optional<std::string> Reader::read(std::string_view content, Sink& sink) {
    const auto source = [&](char* into, std::size_t room) {
        const std::size_t got = content.copy(into, room);
        content.remove_prefix(got);
        return got;
    };
    return state_->read(source, sink);
}

}  // namespace zeshim::log
