#include "cli/process/preload.hpp"

#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

constexpr const char* library_name = "libzeshim.so";

std::string own_folder() {
    // Under `ld-linux PROGRAM` the kernel knows of no interpreter, and /proc/self/exe is ld-linux.
    const char* const self = ::getauxval(AT_BASE) == 0 ? program_invocation_name : "/proc/self/exe";
    return parent_path(real_path(self));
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
    for (const std::string_view entry : split(listed, ": ")) {
        if (entry.substr(entry.rfind('/') + 1) != library_name) kept.append(entry) += ':';
    }
    return kept + library;
}

}  // namespace

std::string find_library() {
    const std::string folder = own_folder();
    for (const char* relative : {ZESHIM_LIBDIR_FROM_BINDIR, "../lib"}) {
        const std::string path = fmt::format("{}/{}/{}", folder, relative, library_name);
        if (::access(path.c_str(), F_OK) == 0) return real_path(path);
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
