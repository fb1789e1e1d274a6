#include "cli/process/preload.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdlib>

#include "base/file.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "cli/process/installation.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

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
