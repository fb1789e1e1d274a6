#include "cli/process/installation.hpp"

#include <fmt/core.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.hpp"
#include "cli/command.hpp"

namespace zeshim::cli {
namespace {

std::string own_folder() {
    // Under `ld-linux PROGRAM` the kernel knows of no interpreter, and /proc/self/exe is ld-linux.
    const char* const self = ::getauxval(AT_BASE) == 0 ? program_invocation_name : "/proc/self/exe";
    return parent_path(real_path(self));
}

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
