#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "analysis/job.hpp"

// The kernel table, for the terminal and the HTML page alike.
namespace zeshim::cli {

enum class Detail : std::uint8_t { brief, normal, wide };

struct Cell {
    std::string text;
    std::optional<double> value;  // the sort key in a column of numbers
};

struct KernelColumn {
    const char* title;
    const char* meaning;
    Detail detail;  // the lowest level of detail that always includes the column
    bool numeric;
    Cell (*cell)(const KernelRow& row, const Job& job);
};

std::span<const KernelColumn> kernel_columns();

// Returns text such as "128 -> 256", or a single value if the two are equal.
std::string change_text(const std::string& before, const std::string& after);

// Returns the table. Below Detail::wide, lesser columns are cut or dropped to fit `width`; a width
// of 0 means no limit.
std::string kernel_table(std::span<const KernelRow> rows, const Job& job, Detail detail,
                         std::string_view indent = "", std::size_t width = 0);

}  // namespace zeshim::cli
