#include "shim/driver/loader.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <climits>
#include <cstring>
#include <string_view>

#include "shim/runtime.hpp"

namespace zeshim::loader {

constinit std::array<Copy, most_copies> copies;

namespace {

// Drivers and layers lack it.
constexpr const char* loaders_own_name = "zelLoaderGetVersions";

using Path = std::array<char, PATH_MAX>;
using Library = std::unique_ptr<void, int (*)(void*)>;

int copy_path_if_loader(dl_phdr_info* object, std::size_t /*size*/, void* result) {
    const std::string_view path = object->dlpi_name;
    if (!path.substr(path.rfind('/') + 1).starts_with("libze_loader")) return 0;
    path.copy(static_cast<Path*>(result)->data(), PATH_MAX - 1);
    return 1;
}

Library library_that_holds(const void* address) {
    Dl_info object{};
    const bool is_known = dladdr(address, &object) != 0;
    return {is_known ? dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : nullptr, dlclose};
}

// For a caller that shows none, such as a foreign function interface.
const void* any_loader() {
    Path path{};
    if (dl_iterate_phdr(copy_path_if_loader, &path) != 0) {
        const Library named(dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
        if (const void* identity = named ? seen_through(named.get()) : nullptr) return identity;
    }
    // A program linked straight to a driver.
    const void* driver = real_dlsym(RTLD_NEXT, "zeDriverGet");
    dlerror();
    return driver;
}

bool is_initialised(const void* identity) {
    Function<decltype(zeDriverGet)> get_drivers;
    get_drivers.bind(symbol_seen_from(identity, "zeDriverGet"));
    std::uint32_t count = 0;
    return get_drivers(&count, nullptr) != ZE_RESULT_ERROR_UNINITIALIZED;
}

template <typename Signature>
void bind_both(Copy& copy, Function<Signature> Api::*member, void* address) {
    (copy.exports.*member).bind(address);
    if (!(copy.tables.*member)) (copy.tables.*member).bind(address);
}

// No lock: a hook may run in a library constructor, under the dynamic linker's own, and racing
// threads store the same values.
void bind(Copy& copy) {
    // The reference is never dropped: state of the shim's may outlive the application's dlclose.
    void* const handle = library_that_holds(copy.identity).release();
#define ZESHIM_BIND(name, ...) bind_both(copy, &Api::name, real_dlsym(handle, #name));
    if (handle) {
        ZESHIM_FUNCTIONS(ZESHIM_BIND, ZESHIM_BIND)
        ZESHIM_BIND(zelLoaderTranslateHandle, )
    }
#undef ZESHIM_BIND
    dlerror();
    copy.handle.store(handle, std::memory_order_release);
}

}  // namespace

void* Copy::symbol(const char* name) const noexcept {
    void* address = real_dlsym(handle, name);
    dlerror();
    return address;
}

const void* seen_through(void* handle) noexcept {
    const void* identity = real_dlsym(handle, loaders_own_name);
    dlerror();
    return identity;
}

// A global loader wins over the caller's own only if it came first, and then the caller's zeInit
// has gone there.
const void* linked_to(const void* caller) noexcept {
    const void* global = seen_through(RTLD_DEFAULT);
    const void* own = symbol_seen_from(caller, loaders_own_name);
    if (!own || own == global) return global;
    if (!global || same_object(own, caller)) return own;
    return !is_initialised(global) && is_initialised(own) ? own : global;
}

Copy* follow(const void* identity) noexcept {
    if (!identity) identity = copies.front().identity;
    if (!identity) identity = any_loader();
    if (!identity) return nullptr;
    for (Copy& copy : copies) {
        const void* holder = nullptr;
        if (!copy.identity.compare_exchange_strong(holder, identity) && holder != identity)
            continue;
        if (!copy.handle.load(std::memory_order_acquire)) bind(copy);
        return copy.handle ? &copy : nullptr;
    }
    return nullptr;
}

const Copy& copy_with(const Api& route) noexcept {
    for (const Copy& copy : copies) {
        if (&route == &copy.exports || &route == &copy.tables) return copy;
    }
    return copies.front();
}

void* unfollowed_symbol(const void* identity, const char* name) noexcept {
    Dl_info object{};
    if (!identity || dladdr(identity, &object) == 0) return nullptr;
    const auto write_note = [&] {
        runtime().log.write_once(
            {.reason = "second_loader",
             .detail = fmt::format("calls through {} are not seen", object.dli_fname)});
    };
    if (start_runtime()) guarded("noting a loader", write_note);
    return symbol_seen_from(identity, name);
}

void* symbol_seen_from(const void* address, const char* name) noexcept {
    const Library library = library_that_holds(address);
    void* found = library ? real_dlsym(library.get(), name) : nullptr;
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
