#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Gives a struct `fields(self, field)`, which calls `field(name, member)` for each of these
// members. The log, the cache and the worker's messages all write and read a struct through that
// one list.
#define ZESHIM_FIELDS(...) \
    static void fields(auto& self, auto&& field) { ZESHIM_EACH(ZESHIM_FIELD, __VA_ARGS__) }
#define ZESHIM_FIELD(name) field(#name, self.name);

// Declares an enum, and `names_of`, which gives its enumerators as the log and the cache spell
// them.
#define ZESHIM_NAMED_ENUM(Enum, ...)                              \
    enum class Enum : std::uint8_t { __VA_ARGS__ };               \
    constexpr auto names_of(Enum /*unused*/) {                    \
        return std::array{ZESHIM_EACH(ZESHIM_NAME, __VA_ARGS__)}; \
    }
#define ZESHIM_NAME(name) std::string_view(#name),

// Applies a macro to each of up to 64 arguments.
#define ZESHIM_EACH(macro, ...) \
    ZESHIM_SCAN_16(ZESHIM_SCAN_16(ZESHIM_SCAN_16(ZESHIM_SCAN_16(ZESHIM_NEXT(macro, __VA_ARGS__)))))
#define ZESHIM_NEXT(macro, first, ...) \
    macro(first) __VA_OPT__(ZESHIM_AGAIN ZESHIM_PARENTHESES(macro, __VA_ARGS__))
#define ZESHIM_AGAIN() ZESHIM_NEXT
#define ZESHIM_PARENTHESES ()
#define ZESHIM_SCAN_16(...) ZESHIM_SCAN_4(ZESHIM_SCAN_4(ZESHIM_SCAN_4(ZESHIM_SCAN_4(__VA_ARGS__))))
#define ZESHIM_SCAN_4(...) ZESHIM_SCAN(ZESHIM_SCAN(ZESHIM_SCAN(__VA_ARGS__)))
#define ZESHIM_SCAN(...) __VA_ARGS__
