#pragma once

#include <cstdint>
#include <string>

#include "base/fields.hpp"

namespace zeshim {

// The log gives these codes by name, and docs/log-format.md explains each.
ZESHIM_NAMED_ENUM(ReasonCode,
                  // A kernel needs nothing.
                  no_spill, below_threshold,
                  // A build is good.
                  spills_less, forced, build_failed_at_default,
                  // A build is rejected.
                  no_gain, simd_changed, registers_unchanged, group_too_small, build_failed,
                  not_possible, worker_died, timed_out, device_memory, small_gain, low_occupancy,
                  not_loadable,
                  // Nothing is tried.
                  disabled, forbidden, pinned, no_larger_size, size_unsupported, no_spirv,
                  unknown_constants, inline_assembly, edited_binary, unreadable, unknown_extension,
                  module_too_large, imports, library, function_pointers, shared_state,
                  group_size_unknown, not_reproduced, no_worker, private_memory, not_launched,
                  unfinished, not_cached, internal_error,
                  // A race has overruled the figures.
                  measured_faster, measured_slower)

// `Enum` must have a `names_of` overload.
template <typename Enum>
std::string enum_name(Enum value) {
    return std::string(names_of(value).at(static_cast<std::size_t>(value)));
}

struct Reason {
    ReasonCode code = ReasonCode::internal_error;
    std::string detail;  // for people; no code reads it

    ZESHIM_FIELDS(code, detail)
};

}  // namespace zeshim
