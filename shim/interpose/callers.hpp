#pragma once

#include <atomic>
#include <cstdint>

#include "shim/driver/loader.hpp"

// The exports serve all linked callers, and each caller may have brought its own loader.
namespace zeshim::callers {

enum class Linked : std::uint8_t {
    unknown,
    to_first,         // all callers so far use the first loader; the runtime has not started
    to_first_hooked,  // all use the first loader, and the runtime has started
    to_several,
};
constinit inline std::atomic<Linked> linked = Linked::unknown;

// Returns the caller's loader, or null if there is none to follow. While all callers use the first
// loader, `caller` is examined only if it `may_be_new`.
loader::Copy* loader_of(const void* caller, bool may_be_new) noexcept;

}  // namespace zeshim::callers
