#include "analysis/completeness.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/type_name.hpp"

namespace zeshim {

std::optional<std::uint64_t> count_unseen(const std::map<std::string, std::uint32_t>& modules,
                                          const std::vector<KernelRow>& rows) {
    if (modules.empty()) return std::nullopt;
    // By short name: the kernels, and the twins that may have run in their place.
    using Namesakes = std::array<std::set<std::string_view>, 2>;
    std::map<std::string_view, std::map<std::string, Namesakes>> seen;
    for (const KernelRow& row : rows) {
        const bool is_twin = is_rounded_twin(row.record.name);
        const std::string name = row.short_name.substr(
            0, is_twin ? row.short_name.rfind(rounded_twin_ending) : row.short_name.rfind('@'));
        seen[row.record.module_hash][name].at(is_twin ? 1 : 0).insert(row.record.name);
    }
    std::uint64_t unseen = 0;
    for (const auto& [hash, kernels] : modules) {
        std::uint64_t count = 0;
        for (const auto& [name, both] : seen[hash])
            count += std::max(both[0].size(), both[1].size());
        unseen += kernels - std::min<std::uint64_t>(count, kernels);
    }
    return unseen;
}

bool ended_well(const Job& job) { return job.failures.empty() && !job.gaps.has(Gap::no_exit); }

std::string ending_text(const Job& job) {
    const char* const subject = job.processes > 1 ? "A process" : "The program";
    std::vector<std::string> ways;
    for (const log::Failure& failure : job.failures) {
        ways.push_back(
            exit_text(static_cast<int>(failure.exit_code), static_cast<int>(failure.signal)));
    }
    if (!ways.empty()) return fmt::format("{} {}.", subject, joined(ways, "; another "));
    if (job.gaps.has(Gap::no_exit)) {
        return fmt::format("{} did not log its exit: it was killed, or is still running.", subject);
    }
    return "The program ended normally.";
}

std::string unseen_text(const Job& job) {
    if (!job.unseen_kernels) return "The log does not say how many kernels its modules hold.";
    if (job.unseen_kernels == 0U) return "Every kernel of its modules was seen.";
    return fmt::format("{} of its modules {} never seen.", counted(*job.unseen_kernels, "kernel"),
                       job.unseen_kernels == 1U ? "was" : "were");
}

}  // namespace zeshim
