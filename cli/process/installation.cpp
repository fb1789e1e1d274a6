#include "cli/process/installation.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.hpp"
#include "base/process/dynamic_linker.hpp"
#include "cli/command.hpp"

namespace zeshim::cli {
namespace {

std::string own_folder() { return parent_path(own_program()); }

// The two folders are where an installation and a build tree have the file.
std::optional<std::string> find_own_file(const char* installed, const char* built,
                                         const std::string& name) {
    for (const char* folder : {installed, built}) {
        const std::string path = fmt::format("{}/{}/{}", own_folder(), folder, name);
        if (::access(path.c_str(), F_OK) == 0) return real_path(path);
    }
    return std::nullopt;
}

}  // namespace

// Under `ld-linux PROGRAM`, /proc/self/exe is ld-linux.
std::string own_program() {
    return real_path(was_started_through_linker() ? program_invocation_name : "/proc/self/exe");
}

std::string find_library() {
    if (auto path = find_own_file(ZESHIM_LIBDIR_FROM_BINDIR, "../lib", library_name)) return *path;
    throw CommandError(fmt::format("cannot find {} in {}/{}", library_name, own_folder(),
                                   ZESHIM_LIBDIR_FROM_BINDIR));
}

std::optional<std::string> find_preset(const std::string& name) {
    return find_own_file(ZESHIM_DATADIR_FROM_BINDIR, "../share",
                         fmt::format("zeshim/{}.toml", name));
}

}  // namespace zeshim::cli
