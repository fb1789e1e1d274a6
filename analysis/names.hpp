#pragma once

#include <span>

#include "analysis/job.hpp"

namespace zeshim {

// Gives each row its demangled name and its short name. Kernels that would share a short name get a
// tag after it. The tag comes from their full names if those differ, else from their modules, else
// from their ids. Instances of one template show the arguments in which they differ.
void name_kernels(std::vector<KernelRow>& rows);

struct Picked {
    std::vector<const KernelRow*> rows;
    // Whether the pattern matched only a part of a name, and so is ambiguous for several kernels.
    bool is_by_part = false;

    std::vector<std::string> short_names() const;
};

// Returns the rows that have this name or match this glob, under any of their names. If there are
// none, the pattern is taken for a hash, or else for a part of a name in any letter case.
Picked pick_kernels(std::span<const KernelRow> rows, const std::string& pattern);

// These two functions are for a kernel that is not built yet, and so may come to bear any tag.
KernelRow row_of_name(const std::string& mangled);
bool may_be_named(const std::string& mangled, const std::vector<std::string>& globs);

// Whether the text could be the start of a kernel's id or of a module's hash, or be a tag.
bool is_hash(std::string_view text);

}  // namespace zeshim
