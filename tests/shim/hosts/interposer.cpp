// Another tool's interposer. It forwards by RTLD_NEXT or, as MPICH does, by dlsym on the loader.

#include <dlfcn.h>
#include <level_zero/ze_api.h>

#include <cstdio>
#include <cstdlib>

namespace {

template <typename Function>
Function* next(const char* name) {
    void* const library = std::getenv("INTERPOSER_ASKS_LOADER") != nullptr
                              ? dlopen("libze_loader.so.1", RTLD_NOW)
                              : RTLD_NEXT;
    return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

extern "C" {

ze_result_t zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t* desc,
                           ze_kernel_handle_t* kernel) {
    std::fputs("interposed\n", stderr);
    return next<decltype(zeKernelCreate)>("zeKernelCreate")(module, desc, kernel);
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
    return next<decltype(zeKernelSetGroupSize)>("zeKernelSetGroupSize")(kernel, x, y, z);
}

// True if RTLD_NEXT searches from this library, and not from the shim.
[[gnu::visibility("default")]] bool next_skips_self() {
    return dlsym(RTLD_NEXT, "next_skips_self") == nullptr && dlsym(RTLD_NEXT, "getpid") != nullptr;
}
}
