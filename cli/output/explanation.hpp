#pragma once

#include "cli/commands/explain/builds.hpp"

namespace zeshim::cli {

struct Explained {
    const Job& job;
    const KernelRow& row;
    const Builds& builds;
    bool with_listing = false;
    std::size_t top = 0;    // the most loops or lines that a table shows; 0 means all
    std::size_t width = 0;  // the screen's width; 0 means no limit
};

std::string render_table(const Explained& kernel);
std::string render_json(std::span<const Explained> kernels);

// Returns advice on how to build such a kernel so that its code has source lines.
std::string how_to_get_lines(const KernelRow& row);

// Returns a name such as "fill" or "private_store".
std::string access_name(const machine::Access& access);

}  // namespace zeshim::cli
