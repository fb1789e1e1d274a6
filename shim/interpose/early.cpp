// What runs in every process, even inside a sanitizer's start-up. It is built without
// instrumentation, and calls nothing that a sanitizer intercepts.
#include <dlfcn.h>

#include "shim/interpose/entry_points.hpp"
#include "shim/runtime/loader.hpp"

namespace zeshim {

extern "C" loader::Dlsym zeshim_choose_dlsym(void* handle, const char* name) {
    const bool ours = handle != RTLD_NEXT && name && name[0] == 'z' && name[1] == 'e' &&
                      exported_hook(name) != nullptr;
    return ours ? look_up_hooked_name : loader::next_dlsym();
}

// GCC's AddressSanitizer ends a program if a preloaded library comes before its own.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
    return "verify_asan_link_order=0";
}

}  // namespace zeshim
