#pragma once

#include <string>
#include <vector>

#include "cli/output/report.hpp"

// A report's text, for the terminal and the HTML page alike. The caller must escape it.
namespace zeshim::cli {

// Returns text such as "12 kernels: 3 spilled, 2 rebuilt, 1 still spills; 1,000 launches".
std::string totals_text(const Totals& totals);

// Returns the lines that say what ran where, and give the totals.
std::vector<std::string> overview(const Job& job);

// Returns the lines that explain the kernel table.
std::vector<std::string> legend(const Report& report);

struct Section {
    struct Item {
        std::string heading;
        std::vector<std::string> lines;
        std::vector<std::string> code;  // to be pasted, and so never wrapped
    };
    std::string title;
    std::vector<Item> items;
};

// Without --wide, a long list is cut to this many entries.
inline constexpr std::size_t usual_items = 20;

// Returns text such as "solve on pvc, ranks 0-3".
std::string heading_of(const KernelRow& row, const Report& report);

// Describes a candidate: its figures, and why it won or lost.
std::string candidate_text(const log::Candidate& candidate, const KernelRow& row, const Job& job);

std::string note_text(const CountedNote& counted_note);

// Returns the sections that are not empty: advice, disagreements, unused rules, notes and so on.
std::vector<Section> sections(const Report& report);

std::string device_text(const log::Device& device);

}  // namespace zeshim::cli
