#pragma once

#include <array>

#include "shim/driver/api.hpp"

// The loaders that the application loaded; Python packages bundle copies under other names. The
// shim never loads one itself.
namespace zeshim::loader {

struct Copy {
    // Returns the loader's own definition of the symbol, or null.
    void* symbol(const char* name) const noexcept;

    std::atomic<const void*> identity = nullptr;
    std::atomic<void*> handle = nullptr;  // set last
    Api exports;
    // The entries that the shim replaced in clients' DDI tables, and the exports for the rest.
    Api tables;
};

// The copies stand in the order of their first use.
inline constexpr std::size_t most_copies = 3;
extern std::array<Copy, most_copies> copies;

// Returns an address that identifies the loader which a lookup in `handle` finds, or null.
const void* seen_through(void* handle) noexcept;
// Identifies the loader that the code at `caller` would call without the shim.
const void* linked_to(const void* caller) noexcept;

// Binds and returns the loader with this identity. A null identity means the first copy, or else
// any loader in the process. Returns null if there is no loader, or no room for it in `copies`.
Copy* follow(const void* identity) noexcept;
const Copy& copy_with(const Api& route) noexcept;
// Returns the symbol from a loader that did not fit in `copies`, and notes that in the log.
void* unfollowed_symbol(const void* identity, const char* name) noexcept;

// These reach the C library's dlsym, past the shim's.
using Dlsym = void* (*)(void*, const char*);
Dlsym next_dlsym() noexcept;
void* real_dlsym(void* handle, const char* name) noexcept;

// Looks `name` up in the object that holds `address` and in its dependencies.
void* symbol_seen_from(const void* address, const char* name) noexcept;

// Returns whether the two addresses lie in one loaded object.
bool same_object(const void* first, const void* second) noexcept;

}  // namespace zeshim::loader
