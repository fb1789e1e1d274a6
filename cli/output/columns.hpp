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
    std::optional<double> value;  // to sort by, in a column of numbers
};

struct KernelColumn {
    const char* title;
    const char* meaning;
    Detail detail;  // the least at which it is shown
    bool numeric;
    Cell (*cell)(const KernelRow& row, const Job& job);
};

std::span<const KernelColumn> kernel_columns();

// "128 -> 256", or one of them if they are equal.
std::string change_text(const std::string& before, const std::string& after);

// Below Detail::wide, it gives up the lesser columns to fit `width`, unless that is 0.
std::string kernel_table(std::span<const KernelRow> rows, const Job& job, Detail detail,
                         std::string_view indent = "", std::size_t width = 0);

}  // namespace zeshim::cli
