#include "cli/process/preload.hpp"

#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

constexpr const char* library_name = "libzeshim.so";

std::optional<std::string> real_path(const std::string& path) {
    std::array<char, PATH_MAX> resolved{};
    if (::realpath(path.c_str(), resolved.data()) == nullptr) return std::nullopt;
    return resolved.data();
}

std::string own_folder() {
    // Under `ld-linux PROGRAM` the kernel knows of no interpreter, and /proc/self/exe is ld-linux.
    const char* const self = ::getauxval(AT_BASE) == 0 ? program_invocation_name : "/proc/self/exe";
    const auto path = real_path(self);
    if (!path) throw_errno("resolve", self);
    return parent_path(*path);
}

// LD_PRELOAD splits at spaces and colons, expands '$', and has no quoting.
bool fits_ld_preload(const std::string& path) {
    return path.find_first_of(" :$") == std::string::npos;
}

// Ours goes last: a sanitizer's runtime must be first, and hooked calls skip what follows the shim.
// Any other copy of it goes, or each kernel would be handled twice.
std::string with_library(const std::string& library) {
    const std::string listed = environment::variable("LD_PRELOAD").value_or("");
    std::string kept;
    for (std::size_t start = 0; start < listed.size();) {
        const std::size_t end = std::min(listed.find_first_of(": ", start), listed.size());
        const std::string entry = listed.substr(start, end - start);
        if (!entry.empty() && entry.substr(entry.rfind('/') + 1) != library_name)
            kept += entry + ':';
        start = end + 1;
    }
    return kept + library;
}

}  // namespace

std::string find_library() {
    const std::string folder = own_folder();
    for (const char* relative : {ZESHIM_LIBDIR_FROM_BINDIR, "../lib"}) {
        if (auto path = real_path(fmt::format("{}/{}/{}", folder, relative, library_name)))
            return *path;
    }
    throw CommandError(
        fmt::format("cannot find {} in {}/{}", library_name, folder, ZESHIM_LIBDIR_FROM_BINDIR));
}

Preload::Preload() {
    std::string library = find_library();
    if (!fits_ld_preload(library)) {
        const std::string link = fmt::format("{}/{}", link_folder_.emplace().path(), library_name);
        if (!fits_ld_preload(link)) {
            throw CommandError(fmt::format(
                "LD_PRELOAD cannot hold a space, ':' or '$', and both {} and TMPDIR have one",
                library));
        }
        if (::symlink(library.c_str(), link.c_str()) != 0) throw_errno("create", link);
        library = link;
    }
    set_variable("LD_PRELOAD", with_library(library));
    // The library's own default for this is lost on a program that defines its own defaults.
    set_variable("ASAN_OPTIONS",
                 "verify_asan_link_order=0:" + environment::variable("ASAN_OPTIONS").value_or(""));
}

}  // namespace zeshim::cli
