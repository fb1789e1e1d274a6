#pragma once

#include <atomic>
#include <cstdint>

#include "shim/driver/loader.hpp"

// The exports serve all linked callers, and each of those may have brought its own loader.
namespace zeshim::callers {

enum class Linked : std::uint8_t {
    unknown,
    to_first,         // all so far, but the runtime has not started
    to_first_hooked,  // and it has
    to_several,
};
constinit inline std::atomic<Linked> linked = Linked::unknown;

// Null where there is no loader to follow. While all use the first, the caller is looked at only if
// it `may_be_new`.
loader::Copy* loader_of(const void* caller, bool may_be_new) noexcept;

}  // namespace zeshim::callers
