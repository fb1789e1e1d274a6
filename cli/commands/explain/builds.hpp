#pragma once

#include <span>

#include "analysis/job.hpp"
#include "analysis/profile.hpp"

// A kernel's builds, as the cache has kept them.
namespace zeshim::cli {

struct Builds {
    std::optional<Profile> before;
    std::optional<Profile> after;  // only for a kernel that was rebuilt
    std::string problem;           // why a build is missing, and what to do about it
};

// Whether a build's listing includes the text of each instruction.
enum class Text : bool { left_out, included };

// Returns the builds of each row. A worker reads their code with the libiga that the run used.
std::vector<Builds> load_builds(std::span<const KernelRow> rows, const std::string& cache_dir,
                                Text text);

// Returns the binary with this hash, or nothing if the cache no longer has it.
std::optional<Bytes> load_kept_binary(const std::string& cache_dir, const log::Kernel& record,
                                      const std::optional<std::string>& hash);

}  // namespace zeshim::cli
