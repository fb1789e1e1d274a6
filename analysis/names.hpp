#pragma once

#include <span>

#include "analysis/job.hpp"

namespace zeshim {

// Gives each row its demangled name and its short one. Kernels that would share a short name get a
// tag after it: of their long names if those differ, else of their modules, else of their ids.
// Instances of one template show the arguments in which they differ.
void name_kernels(std::vector<KernelRow>& rows);

struct Picked {
    std::vector<const KernelRow*> rows;
    bool is_by_part = false;  // of their names, which is ambiguous if they are several kernels

    std::vector<std::string> short_names() const;
};

// Returns the rows that have this name or match this glob, under any of their names. If there are
// none, it is taken for a hash, or else for a part of a name in any letter case.
Picked pick_kernels(std::span<const KernelRow> rows, const std::string& pattern);

// These are for a kernel that has not been built yet, and so may come to bear any tag.
KernelRow row_of_name(const std::string& mangled);
bool may_be_named(const std::string& mangled, const std::vector<std::string>& globs);

// Whether it could be the start of a kernel's id or of a module's hash, or be a tag.
bool is_hash(std::string_view text);

}  // namespace zeshim
