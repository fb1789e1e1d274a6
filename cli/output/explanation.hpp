#pragma once

#include "cli/commands/explain/builds.hpp"

namespace zeshim::cli {

struct Explained {
    const Job& job;
    const KernelRow& row;
    const Builds& builds;
    bool with_listing = false;
    std::size_t top = 0;    // of loops and lines in a table; 0 is all
    std::size_t width = 0;  // of the screen; 0 is no limit
};

std::string render_table(const Explained& kernel);
std::string render_json(std::span<const Explained> kernels);

// How to build a kernel like this one so that its code has lines.
std::string how_to_get_lines(const KernelRow& row);

// Such as "fill" or "private_store".
std::string access_name(const machine::Access& access);

}  // namespace zeshim::cli
