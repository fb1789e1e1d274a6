#include "base/loaded_libraries.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <exception>
#include <memory>
#include <span>

#include "base/process/dynamic_linker.hpp"

namespace zeshim {
namespace {

void read_dynamic_section(const ElfW(Dyn) * entries, LoadedLibrary& library) {
    std::uintptr_t names = 0;
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_STRTAB) names = entry->d_un.d_ptr;
    }
    // The linker has added the base already, unless the section is read-only.
    if (names < library.base) names += library.base;
    for (const ElfW(Dyn)* entry = entries; entry->d_tag != DT_NULL; ++entry) {
        const auto* name = reinterpret_cast<const char*>(names + entry->d_un.d_val);
        if (entry->d_tag == DT_SONAME) library.soname = name;
        if (entry->d_tag == DT_NEEDED) library.needed.emplace_back(name);
    }
}

LoadedLibrary describe_library(const dl_phdr_info& object) {
    LoadedLibrary library{.path = object.dlpi_name, .base = object.dlpi_addr};
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
        if (segment.p_type != PT_DYNAMIC) continue;
        read_dynamic_section(reinterpret_cast<const ElfW(Dyn)*>(library.base + segment.p_vaddr),
                             library);
    }
    return library;
}

void visit_dependencies(const std::vector<LoadedLibrary>& all, const LoadedLibrary& library,
                        std::vector<const LoadedLibrary*>& seen,
                        std::vector<const LoadedLibrary*>& ordered) {
    if (std::ranges::count(seen, &library) != 0) return;
    seen.push_back(&library);
    for (const std::string& name : library.needed) {
        const auto found = std::ranges::find_if(all, [&](const LoadedLibrary& other) {
            return other.soname == name || other.file_name() == name;
        });
        if (found != all.end()) visit_dependencies(all, *found, seen, ordered);
    }
    ordered.push_back(&library);
}

}  // namespace

std::vector<LoadedLibrary> loaded_libraries() {
    struct Listing {
        std::vector<LoadedLibrary> libraries;
        std::exception_ptr error;  // which must not pass through the C library
    } listing;
    dl_iterate_phdr(
        [](dl_phdr_info* object, std::size_t /*size*/, void* result) {
            Listing& so_far = *static_cast<Listing*>(result);
            try {
                so_far.libraries.push_back(describe_library(*object));
            } catch (const std::exception&) {
                so_far.error = std::current_exception();
            }
            return so_far.error ? 1 : 0;
        },
        &listing);
    if (listing.error) std::rethrow_exception(listing.error);
    return std::move(listing.libraries);
}

std::vector<const LoadedLibrary*> with_dependencies(
    const std::vector<LoadedLibrary>& all, const std::vector<const LoadedLibrary*>& roots) {
    std::vector<const LoadedLibrary*> seen;
    std::vector<const LoadedLibrary*> ordered;
    for (const LoadedLibrary* root : roots) visit_dependencies(all, *root, seen, ordered);
    return ordered;
}

bool is_system_folder(std::string_view folder) {
    constexpr std::array<std::string_view, 3> usual{"/lib", "/lib64", "/lib/x86_64-linux-gnu"};
    if (folder.starts_with("/usr/")) folder.remove_prefix(4);
    return std::ranges::count(usual, folder) != 0;
}

std::vector<std::string> search_folders(const std::string& library_path) {
    const std::unique_ptr<void, int (*)(void*)> library(
        dlopen(library_path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    Dl_serinfo size{};
    if (!library || dlinfo(library.get(), RTLD_DI_SERINFOSIZE, &size) != 0) {
        dlerror();
        return {};
    }
    std::vector<Dl_serinfo> buffer(size.dls_size / sizeof size + 1, size);
    dlinfo(library.get(), RTLD_DI_SERINFO, buffer.data());
    std::vector<std::string> folders;
    const Dl_serpath* const paths = buffer.front().dls_serpath;
    for (const Dl_serpath& path : std::span(paths, size.dls_cnt))
        folders.emplace_back(path.dls_name);
    // The list ends in the system's, which the linker searches only after its cache.
    while (!folders.empty() && is_system_folder(folders.back())) folders.pop_back();
    return folders;
}

std::string dynamic_linker(const std::vector<LoadedLibrary>& all) {
    if (was_started_through_linker()) return "/proc/self/exe";
    const auto found =
        std::ranges::find(all, std::uintptr_t{getauxval(AT_BASE)}, &LoadedLibrary::base);
    if (found == all.end())
        throw std::runtime_error("the dynamic linker is not among the libraries");
    return found->path;
}

}  // namespace zeshim
