#pragma once

#include <string>
#include <string_view>

#include "analysis/job.hpp"

// Kernels' figures as users keep them: in a report's JSON, or in a baseline, which has one line for
// each kernel and only what `check` compares.
namespace zeshim {

inline constexpr std::size_t max_saved_findings_bytes = std::size_t{256} << 20;

enum class SavedKind : bool { report, baseline };

// By the first bytes of a file as zeshim writes it.
bool starts_saved_findings(std::string_view start);

// Throws FormatError.
SavedKind add_saved_findings(std::string_view json, Job& job);

// Equal figures give equal text, on any machine and day.
std::string baseline_of(const Job& job);

// The versions that built its kernels, as text.
std::string drivers_of(const Job& job);

}  // namespace zeshim
