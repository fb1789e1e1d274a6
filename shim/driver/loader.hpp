#pragma once

#include <array>

#include "shim/driver/api.hpp"

// The loaders that the application loaded; Python packages bundle copies under other names. The
// shim never loads one itself.
namespace zeshim::loader {

struct Copy {
    // The loader's own definition, or null.
    void* symbol(const char* name) const noexcept;

    std::atomic<const void*> identity = nullptr;
    std::atomic<void*> handle = nullptr;  // set last
    Api exports;
    // The entries that the shim replaced in clients' DDI tables, and the exports for the rest.
    Api tables;
};

// In the order of their first use.
inline constexpr std::size_t most_copies = 3;
extern std::array<Copy, most_copies> copies;

// An address that stands for the loader which a lookup in `handle` finds, or null.
const void* seen_through(void* handle) noexcept;
// The same for the loader that the code at `caller` would call without the shim.
const void* linked_to(const void* caller) noexcept;

// That loader, bound. With no identity it is the first, or else any that the process has. Null if
// there is none, or if it is one too many.
Copy* follow(const void* identity) noexcept;
const Copy& copy_with(const Api& route) noexcept;
// For one too many: its own definition, after a note in the log.
void* unfollowed_symbol(const void* identity, const char* name) noexcept;

// The C library's dlsym, past the shim's.
using Dlsym = void* (*)(void*, const char*);
Dlsym next_dlsym() noexcept;
void* real_dlsym(void* handle, const char* name) noexcept;

// A lookup in the object that holds `address` and in its dependencies.
void* symbol_seen_from(const void* address, const char* name) noexcept;

// Whether the two addresses lie in one loaded object.
bool same_object(const void* first, const void* second) noexcept;

}  // namespace zeshim::loader
