#pragma once

#include <yaml.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "base/hash.hpp"

namespace zeshim::native {

// Walks one YAML document in one pass and builds no tree. The cursor stands on a value; each public
// function consumes that value. Failures throw FormatError.
class YamlCursor {
public:
    explicit YamlCursor(std::string_view yaml);

    std::string string();
    std::uint32_t number();
    void skip();

    // Returns the hash of all keys and values that were consumed since the last call.
    Hash take_hash() { return std::exchange(consumed_, {}); }

    // Calls `visit(key)` with the cursor on that key's value, which is skipped if left unread.
    void each_key(const auto& visit) {
        if (!enter(YAML_MAPPING_START_EVENT)) return;
        while (!leave(YAML_MAPPING_END_EVENT)) {
            const std::string key = string();
            const std::uint64_t before = position_;
            visit(std::string_view(key));
            if (position_ == before) skip();
        }
    }

    // Calls `visit()`, which must consume the item.
    void each_item(const auto& visit) {
        if (!enter(YAML_SEQUENCE_START_EVENT)) return;
        while (!leave(YAML_SEQUENCE_END_EVENT)) visit();
    }

private:
    struct State {
        State();
        State(const State&) = delete;
        State& operator=(const State&) = delete;
        ~State();

        yaml_parser_t parser{};
        yaml_event_t event{};
    };

    void advance();
    bool enter(yaml_event_type_t start);  // false for an empty value
    bool leave(yaml_event_type_t end);
    [[noreturn]] void fail(std::string_view cause) const;

    State state_;
    std::uint64_t position_ = 0;
    int depth_ = 0;
    Hash consumed_;
};

}  // namespace zeshim::native
