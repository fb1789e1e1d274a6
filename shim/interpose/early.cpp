// What runs in every process, even inside a sanitizer's start-up. It is built without
// instrumentation, and calls nothing that a sanitizer intercepts.
#include <dlfcn.h>

#include "shim/interpose/entry_points.hpp"
#include "shim/interpose/loader.hpp"

namespace zeshim {
namespace {

using Dlsym = void* (*)(void*, const char*);

// Not std::atomic: an unoptimised build would share its inline code with instrumented files.
Dlsym found_dlsym = nullptr;

Dlsym next_dlsym() {
    Dlsym function = __atomic_load_n(&found_dlsym, __ATOMIC_RELAXED);
    if (function) return function;
    void* address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (!address) address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    function = reinterpret_cast<Dlsym>(address);
    __atomic_store_n(&found_dlsym, function, __ATOMIC_RELAXED);
    return function;
}

}  // namespace

void* loader::real_dlsym(void* handle, const char* name) noexcept {
    // Volatile, so that this is no tail call, and RTLD_NEXT means "after the shim".
    void* volatile address = next_dlsym()(handle, name);
    return address;
}

extern "C" Dlsym zeshim_choose_dlsym(void* handle, const char* name) {
    const bool ours = handle != RTLD_NEXT && name && name[0] == 'z' && name[1] == 'e' &&
                      exported_hook(name) != nullptr;
    return ours ? look_up_hooked_name : next_dlsym();
}

// GCC's AddressSanitizer ends a program if a preloaded library comes before its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
    return "verify_asan_link_order=0";
}

}  // namespace zeshim
