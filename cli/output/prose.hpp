#pragma once

#include <string>
#include <vector>

#include "cli/output/report.hpp"

// A report's words, for the terminal and the HTML page alike. None of them is escaped yet.
namespace zeshim::cli {

// "12 kernels: 3 spilled, 2 rebuilt, 1 still spills; 1,000 launches"
std::string totals_text(const Totals& totals);

// What ran where, and the totals.
std::vector<std::string> overview(const Job& job);

// How to read the kernel table.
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

// Below --wide, a long list is cut to this many entries.
inline constexpr std::size_t usual_items = 20;

// Such as "solve on pvc, ranks 0-3".
std::string heading_of(const KernelRow& row, const Report& report);

// A build that was tried, its figures, and why it won or lost.
std::string candidate_text(const log::Candidate& candidate, const KernelRow& row, const Job& job);

std::string note_text(const CountedNote& counted_note);

// Advice, disagreements, unused rules, notes and so on: those that have something to say.
std::vector<Section> sections(const Report& report);

std::string device_text(const log::Device& device);

}  // namespace zeshim::cli
