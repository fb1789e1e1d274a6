// This runs in every process, even inside a sanitizer's start-up. It is built without
// instrumentation, and calls nothing that a sanitizer intercepts.
#include <dlfcn.h>

#include "shim/driver/loader.hpp"

namespace zeshim::loader {
namespace {

// Not std::atomic: an unoptimised build would share its inline code with instrumented files.
Dlsym found_dlsym = nullptr;

}  // namespace

Dlsym next_dlsym() noexcept {
    Dlsym function = __atomic_load_n(&found_dlsym, __ATOMIC_RELAXED);
    if (function) return function;
    void* address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    if (!address) address = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    function = reinterpret_cast<Dlsym>(address);
    __atomic_store_n(&found_dlsym, function, __ATOMIC_RELAXED);
    return function;
}

void* real_dlsym(void* handle, const char* name) noexcept {
    // Volatile, so that this is no tail call, and RTLD_NEXT means "after the shim".
    void* volatile address = next_dlsym()(handle, name);
    return address;
}

}  // namespace zeshim::loader
