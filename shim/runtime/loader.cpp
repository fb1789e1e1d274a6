#include "shim/runtime/loader.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstring>
#include <string_view>

namespace zeshim::loader {

constinit Api exports;
constinit Api tables;
constinit Function<decltype(zelLoaderTranslateHandle)> translate_handle;

namespace {

constinit std::atomic<void*> bound_handle = nullptr;

using Path = std::array<char, PATH_MAX>;

// By file name, so that a copy renamed by a wheel's packaging counts too.
int copy_path_if_loader(dl_phdr_info* object, std::size_t /*size*/, void* result) {
    const std::string_view path = object->dlpi_name;
    if (!path.substr(path.rfind('/') + 1).starts_with("libze_loader")) return 0;
    path.copy(static_cast<Path*>(result)->data(), PATH_MAX - 1);
    return 1;
}

// The reference is never dropped: state of the shim's may outlive the application's dlclose.
void* find_loader() {
    Path path{};
    if (dl_iterate_phdr(copy_path_if_loader, &path) != 0) {
        return dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD);
    }
    // A program linked straight to a driver.
    return real_dlsym(RTLD_NEXT, "zeDriverGet") ? RTLD_NEXT : nullptr;
}

template <typename Signature>
void bind_both(Function<Signature> Api::*member, void* address) {
    (exports.*member).bind(address);
    if (!(tables.*member)) (tables.*member).bind(address);
}

}  // namespace

// No lock: a hook may run in a library constructor, under the dynamic linker's own, and racing
// threads store the same values.
bool bind() noexcept {
    if (bound_handle.load(std::memory_order_acquire)) return true;
    void* handle = find_loader();
#define ZESHIM_BIND(name, ...) bind_both(&Api::name, real_dlsym(handle, #name));
    if (handle) {
        ZESHIM_FUNCTIONS(ZESHIM_BIND, ZESHIM_BIND)
        translate_handle.bind(real_dlsym(handle, "zelLoaderTranslateHandle"));
    }
#undef ZESHIM_BIND
    dlerror();
    bound_handle.store(handle, std::memory_order_release);
    return handle != nullptr;
}

void* symbol(const char* name) noexcept {
    void* handle = bound_handle.load(std::memory_order_acquire);
    void* address = handle ? real_dlsym(handle, name) : nullptr;
    dlerror();
    return address;
}

void* symbol_seen_from(const void* address, const char* name) noexcept {
    Dl_info object{};
    if (dladdr(address, &object) == 0) return nullptr;
    const std::unique_ptr<void, int (*)(void*)> handle(
        dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD), dlclose);
    void* found = handle ? real_dlsym(handle.get(), name) : nullptr;
    dlerror();
    return found;
}

bool same_object(const void* first, const void* second) noexcept {
    Dl_info one{};
    Dl_info other{};
    return dladdr(first, &one) != 0 && dladdr(second, &other) != 0 &&
           one.dli_fbase == other.dli_fbase;
}

}  // namespace zeshim::loader
