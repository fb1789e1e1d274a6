#pragma once

#include "analysis/job.hpp"

namespace zeshim {

// Gives each row its demangled name and its short one. Kernels that would share a short name get a
// tag after it: of their long names if those differ, else of their modules, else of their ids.
// Instances of one template show the arguments in which they differ.
void name_kernels(std::vector<KernelRow>& rows);

// By its mangled, demangled or short name, with or without the tag.
bool is_named(const KernelRow& row, const std::vector<std::string>& globs);

// The same for a kernel that has no row yet, and so takes any tag.
bool may_be_named(const std::string& mangled, const std::vector<std::string>& globs);

}  // namespace zeshim
