#include <dlfcn.h>
#include <fmt/core.h>

#include "shim/hooks/hooks.hpp"
#include "shim/interpose/entry_points.hpp"
#include "shim/runtime/loader.hpp"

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

// Only loaders have it.
constexpr const char* loaders_own_name = "zelLoaderGetVersions";

// Kernels that are created through a second copy of the loader are not seen, and reports must know.
void note_if_second_loader(void* handle, std::string_view name) {
    if (name != "zeKernelCreate" && name != "zeGetKernelProcAddrTable") return;
    void* const marker = loader::real_dlsym(handle, loaders_own_name);
    Dl_info other{};
    if (!marker || marker == loader::symbol(loaders_own_name) || dladdr(marker, &other) == 0 ||
        !start_runtime()) {
        return;
    }
    guarded("noting a second loader", [&] {
        const log::Note note{
            .level = "warning",
            .reason = "second_loader",
            .detail = fmt::format("calls through {} are not seen", other.dli_fname)};
        if (runtime().log.is_news(Hash().add(note.detail))) runtime().log.write(note);
    });
}

}  // namespace

void* look_up_hooked_name(void* handle, const char* name) noexcept {
    void* const hook = exported_hook(name);
    void* const found = loader::real_dlsym(handle, name);
    void* const real = loader::bind() ? loader::symbol(name) : nullptr;
    const auto supplied = [&] { return loader::bind() && hooks::supplies(name); };

    bool answer_with_hook = false;
    if (found == hook) {
        answer_with_hook = sees_loader(handle, __builtin_return_address(0)) && (real || supplied());
    } else if (found) {
        // Drivers and layers export the same names.
        answer_with_hook = found == real && !disabled();
        if (found != real) note_if_second_loader(handle, name);
    } else if (void* marker = loader::real_dlsym(handle, loader_marker)) {
        answer_with_hook = marker == loader::symbol(loader_marker) && supplied();
    }

    if (answer_with_hook) {
        dlerror();
        return hook;
    }
    // Asked once more, so that dlerror tells of this lookup.
    return loader::real_dlsym(found == hook ? RTLD_NEXT : handle, name);
}

}  // namespace zeshim
