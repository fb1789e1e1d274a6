#pragma once

#include <span>

#include "analysis/job.hpp"
#include "analysis/profile.hpp"

// A kernel's builds, as the cache has kept them.
namespace zeshim::cli {

struct Builds {
    std::optional<Profile> before;
    std::optional<Profile> after;  // only of a kernel that was rebuilt
    std::string problem;           // why one is missing, and what to do about it
};

enum class Text : bool { left_out, included };  // of each instruction

// One for each row. A worker reads the code, through the libiga that the run had.
std::vector<Builds> load_builds(std::span<const KernelRow> rows, const std::string& cache_dir,
                                Text text);

// Empty if the cache no longer has it.
std::optional<Bytes> load_kept_binary(const std::string& cache_dir, const log::Kernel& record,
                                      const std::optional<std::string>& hash);

}  // namespace zeshim::cli
