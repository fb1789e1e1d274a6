#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace zeshim {

// The log gives these by name, and docs/log-format.md explains each.
// clang-format off
#define ZESHIM_REASONS(REASON)                                                                   \
    /* A kernel needs nothing. */                                                                \
    REASON(no_spill) REASON(below_threshold)                                                     \
    /* A build is good. */                                                                       \
    REASON(spills_less) REASON(forced) REASON(build_failed_at_default)                           \
    /* A build is rejected. */                                                                   \
    REASON(no_gain) REASON(simd_changed) REASON(registers_unchanged) REASON(group_too_small)     \
    REASON(build_failed) REASON(not_possible) REASON(worker_died) REASON(timed_out)              \
    REASON(device_memory) REASON(small_gain) REASON(low_occupancy) REASON(not_loadable)          \
    /* Nothing is tried. */                                                                      \
    REASON(disabled) REASON(forbidden) REASON(pinned) REASON(no_larger_size)                     \
    REASON(size_unsupported) REASON(no_spirv) REASON(unknown_constants) REASON(inline_assembly)  \
    REASON(edited_binary) REASON(unreadable) REASON(unknown_extension) REASON(module_too_large)  \
    REASON(imports) REASON(library) REASON(function_pointers) REASON(shared_state)               \
    REASON(group_size_unknown) REASON(name_clash) REASON(no_worker) REASON(unfinished)           \
    REASON(internal_error)
// clang-format on

#define ZESHIM_ENUMERATOR(name) name,
enum class ReasonCode : std::uint8_t { ZESHIM_REASONS(ZESHIM_ENUMERATOR) };
#undef ZESHIM_ENUMERATOR

#define ZESHIM_NAME(name) std::string_view(#name),
constexpr auto names_of(ReasonCode /*unused*/) { return std::array{ZESHIM_REASONS(ZESHIM_NAME)}; }
#undef ZESHIM_NAME

// For an enum that has `names_of`.
template <typename Enum>
std::string enum_name(Enum value) {
    return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

struct Reason {
    ReasonCode code = ReasonCode::internal_error;
    std::string detail;  // for people; no code reads it

    static void fields(auto& self, auto&& field) {
        field("code", self.code);
        field("detail", self.detail);
    }
};

}  // namespace zeshim
