#pragma once

#include <level_zero/loader/ze_loader.h>

#include "shim/driver/api.hpp"

// The loader that the application loaded. The shim never loads one itself.
namespace zeshim::loader {

extern Api exports;
// The entries that the shim replaced in clients' DDI tables, and the exports for the rest.
extern Api tables;
extern Function<decltype(zelLoaderTranslateHandle)> translate_handle;

// Fills these. False while no loader is in the process.
bool bind() noexcept;

// The bound loader's own definition, or null.
void* symbol(const char* name) noexcept;

// The C library's dlsym, past the shim's.
using Dlsym = void* (*)(void*, const char*);
Dlsym next_dlsym() noexcept;
void* real_dlsym(void* handle, const char* name) noexcept;

// A lookup in the object that holds `address` and in its dependencies.
void* symbol_seen_from(const void* address, const char* name) noexcept;

// Whether the two addresses lie in one loaded object.
bool same_object(const void* first, const void* second) noexcept;

}  // namespace zeshim::loader
