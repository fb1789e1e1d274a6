#include <dlfcn.h>

#include "shim/driver/loader.hpp"
#include "shim/hooks/by_address.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/interpose/entry_points.hpp"

namespace zeshim {
namespace {

// Every loader has it, and the shim does not export it.
constexpr const char* loader_marker = "zeDriverGet";

// Programs probe for Level Zero by name, and must not find only the shim's part of it.
bool sees_loader(void* handle, const void* caller) {
    if (loader::real_dlsym(RTLD_DEFAULT, loader_marker)) return true;
    if (handle == RTLD_DEFAULT) return loader::symbol_seen_from(caller, loader_marker) != nullptr;
    // The program's own handle, or else the shim's.
    const std::unique_ptr<void, int (*)(void*)> program(dlopen(nullptr, RTLD_LAZY), dlclose);
    return handle != program.get();
}

}  // namespace

void* look_up_hooked_name(void* handle, const char* name) noexcept {
    void* const exported = exported_hook(name);
    void* const found = loader::real_dlsym(handle, name);
    const void* const caller = __builtin_return_address(0);
    const void* const identity =
        found == exported ? loader::linked_to(caller) : loader::seen_through(handle);
    const loader::Copy* const copy = loader::follow(identity);
    void* const real = copy ? copy->symbol(name) : loader::unfollowed_symbol(identity, name);

    void* answer = nullptr;
    if (found == exported) {
        if (sees_loader(handle, caller) && (real || (copy && hooks::supplies(name))))
            answer = found;
    } else if (copy && found) {
        // Drivers and layers export the same names.
        if (found == real && !disabled()) answer = hook_for(*copy, name);
    } else if (copy && loader::real_dlsym(handle, loader_marker) == copy->symbol(loader_marker) &&
               hooks::supplies(name)) {
        answer = hook_for(*copy, name);
    }

    if (answer) {
        dlerror();
        return answer;
    }
    // Asked once more, so that dlerror tells of this lookup.
    return loader::real_dlsym(found == exported ? RTLD_NEXT : handle, name);
}

void* look_up_driver_extension(void* handle, const char* name) noexcept {
    void* const real = loader::real_dlsym(handle, name);
    return real && start_runtime() ? hooks::hook_by_address(handle, name, real) : real;
}

}  // namespace zeshim
