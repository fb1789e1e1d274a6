#pragma once

#include <atomic>

#include "shim/driver/api.hpp"

// With several drivers, or in intercept mode, the loader may wrap handles. Its functions take only
// the wrapped form, a driver's extension functions only the raw one, and callers of the shim's
// extension functions pass either. The loader's translation cannot be asked about a handle of
// unknown form, so both forms are noted when a handle is created.
namespace zeshim::raw_handles {

constinit inline std::atomic<bool> in_use = false;

void note_driver(const Api& api, ze_driver_handle_t driver);
void note(const Api& api, zel_handle_type_t type, void* wrapped) noexcept;
void forget(void* wrapped) noexcept;

// These return a handle unchanged if it is unknown or already has the wanted form.
void* to_raw(void* handle) noexcept;
void* to_wrapped(void* handle) noexcept;

template <typename Handle>
Handle raw(Handle handle) noexcept {
    return in_use ? static_cast<Handle>(to_raw(handle)) : handle;
}

template <typename Handle>
Handle wrapped(Handle handle) noexcept {
    return in_use ? static_cast<Handle>(to_wrapped(handle)) : handle;
}

}  // namespace zeshim::raw_handles
