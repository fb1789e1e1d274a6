#pragma once

#include <string>
#include <string_view>

#include "analysis/job.hpp"

// Kernels' figures as users keep them: in a report's JSON, or in a baseline, which has one line for
// each kernel and only what `check` compares.
namespace zeshim {

inline constexpr std::size_t max_saved_findings_bytes = std::size_t{256} << 20;

enum class SavedKind : bool { report, baseline };

// Whether these are the first bytes of a report's JSON or of a baseline, as zeshim writes them.
bool starts_saved_findings(std::string_view start);

// Throws FormatError.
SavedKind add_saved_findings(std::string_view json, Job& job);

// Equal figures give equal text, on any machine and day.
std::string baseline_of(const Job& job);

// Returns the versions of the drivers that built the job's kernels, as text.
std::string drivers_of(const Job& job);

}  // namespace zeshim
