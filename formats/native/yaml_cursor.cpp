#include "formats/native/yaml_cursor.hpp"

#include <fmt/core.h>

#include <charconv>
#include <new>

#include "base/bytes.hpp"

namespace zeshim::native {
namespace {

// libyaml's time for each token grows with the depth. Compilers nest six deep.
constexpr int max_depth = 32;

bool opens(yaml_event_type_t type) {
    return type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
}

bool closes(yaml_event_type_t type) {
    return type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
}

}  // namespace

YamlCursor::State::State() {
    if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
}

YamlCursor::State::~State() {
    yaml_event_delete(&event);
    yaml_parser_delete(&parser);
}

YamlCursor::YamlCursor(std::string_view yaml) {
    if (yaml.empty()) fail("it is empty");
    // No compiler writes them, and libyaml compares each with all before it.
    if (yaml.find("%TAG") != std::string_view::npos) fail("tag directives are not supported");
    yaml_parser_set_input_string(&state_.parser, as_bytes(yaml).data(), yaml.size());
    yaml_parser_set_encoding(&state_.parser, YAML_UTF8_ENCODING);
    advance();  // to the stream's start
    advance();  // to the document's start
    advance();
}

void YamlCursor::advance() {
    const auto& scalar = state_.event.data.scalar;
    if (state_.event.type == YAML_SCALAR_EVENT) consumed_.add({scalar.value, scalar.length});
    yaml_event_delete(&state_.event);
    if (yaml_parser_parse(&state_.parser, &state_.event) == 0) {
        if (state_.parser.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
        fail(state_.parser.problem != nullptr ? state_.parser.problem : "it is not YAML");
    }
    const yaml_event_type_t type = state_.event.type;
    if (type == YAML_STREAM_END_EVENT || type == YAML_NO_EVENT) fail("it ends early");
    if (opens(type) && ++depth_ > max_depth) fail("it is nested too deeply");
    if (closes(type)) --depth_;
    ++position_;
}

std::string YamlCursor::string() {
    if (state_.event.type != YAML_SCALAR_EVENT) fail("expected a single value");
    const auto& scalar = state_.event.data.scalar;
    std::string value(as_text({scalar.value, scalar.length}));
    advance();
    return value;
}

std::uint32_t YamlCursor::number() {
    const std::string digits = string();
    const char* const last = digits.data() + digits.size();
    std::uint32_t value = 0;
    const auto parsed = std::from_chars(digits.data(), last, value);
    if (parsed.ec != std::errc{} || parsed.ptr != last) fail("expected a 32-bit count");
    return value;
}

void YamlCursor::skip() {
    if (opens(state_.event.type)) {
        const int outside = depth_ - 1;
        while (depth_ > outside) advance();
    }
    advance();
}

bool YamlCursor::enter(yaml_event_type_t start) {
    const yaml_event_t& event = state_.event;
    const bool empty = event.type == YAML_SCALAR_EVENT && event.data.scalar.length == 0;
    if (!empty && event.type != start) {
        fail(start == YAML_MAPPING_START_EVENT ? "expected a mapping" : "expected a list");
    }
    advance();
    return !empty;
}

bool YamlCursor::leave(yaml_event_type_t end) {
    if (state_.event.type != end) return false;
    advance();
    return true;
}

void YamlCursor::fail(std::string_view cause) const {
    throw FormatError(
        fmt::format("cannot read .ze_info near line {}: {}", state_.parser.mark.line + 1, cause));
}

}  // namespace zeshim::native
