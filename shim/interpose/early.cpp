// What runs in every process, even inside a sanitizer's start-up. It is built without
// instrumentation, and calls nothing that a sanitizer intercepts.
#include <dlfcn.h>

#include "shim/driver/loader.hpp"
#include "shim/interpose/entry_points.hpp"

namespace zeshim {

extern "C" loader::Dlsym zeshim_choose_dlsym(void* handle, const char* name) {
    if (handle != RTLD_NEXT && name && name[0] == 'z' && name[1] == 'e') {
        if (name[2] == 'x' && handle != RTLD_DEFAULT) return look_up_driver_extension;
        if (exported_hook(name)) return look_up_hooked_name;
    }
    return loader::next_dlsym();
}

// GCC's AddressSanitizer ends a program if a preloaded library comes before its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
    return "verify_asan_link_order=0";
}

}  // namespace zeshim
