#include "cli/process/folders.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/file.hpp"
#include "cli/command.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {

TempFolder::TempFolder() {
    const std::string base = absolute_path(environment::variable("TMPDIR").value_or("/tmp"));
    path_ = base + "/zeshim-XXXXXX";
    if (::mkdtemp(path_.data()) == nullptr) throw_errno("create a folder in", base);
}

TempFolder::~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

std::optional<std::string> why_not_writable(const std::string& folder) {
    if (folder.empty()) return "neither its variable nor HOME is set";
    std::string existing = absolute_path(folder);
    while (::access((existing + "/.").c_str(), W_OK | X_OK) != 0) {
        if (errno != ENOENT) return fmt::format("{}: {}", existing, std::strerror(errno));
        existing = parent_path(existing);
    }
    struct statvfs disk {};
    if (::statvfs(existing.c_str(), &disk) == 0 && disk.f_blocks != 0 && disk.f_bavail == 0) {
        return fmt::format("{}: {}", existing, std::strerror(ENOSPC));
    }
    return std::nullopt;
}

void require_apart(const std::string& output, const std::vector<std::string>& inputs) {
    for (const std::string& input : inputs) {
        std::error_code absent;
        if (std::filesystem::equivalent(output, input, absent)) {
            throw CommandError(
                fmt::format("{} is an input too: name another output with -o", output));
        }
    }
}

}  // namespace zeshim::cli
