#include "analysis/gaps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace zeshim {
namespace {

struct Wording {
    std::string_view code;
    std::string_view predicate;
};

// In the order of Gap.
constexpr std::array wordings{
    Wording{"log_full", "reached log.max_size_mb"},
    Wording{"log_gap", "lost records"},
    Wording{"cut_short", "broke off, as on a full disk or at a file size limit"},
    Wording{"unreadable", "could not be read"},
    Wording{"second_loader", "missed the calls through a further Level Zero loader"},
    Wording{"no_exit", "may lack the last launches: the process was killed, or is still running"},
};

}  // namespace

std::optional<Gap> gap_of_note(std::string_view reason) {
    const auto* const found = std::ranges::find(wordings, reason, &Wording::code);
    if (found == wordings.end()) return std::nullopt;
    return static_cast<Gap>(found - wordings.begin());
}

std::vector<Gaps::Entry> Gaps::entries() const {
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < logs_.size(); ++i) {
        if (logs_[i] == 0) continue;
        const auto& [code, predicate] = wordings.at(i);
        entries.push_back(
            {code, fmt::format("{} {}", counted(logs_[i], "log"), predicate), logs_[i]});
    }
    return entries;
}

bool Gaps::may_hide_kernels() const {
    return std::any_of(logs_.begin(), logs_.begin() + static_cast<int>(Gap::no_exit),
                       [](std::uint64_t logs) { return logs > 0; });
}

std::string Gaps::described() const {
    std::vector<std::string> details;
    for (Entry& entry : entries()) details.push_back(std::move(entry.detail));
    return joined(details, "; ");
}

}  // namespace zeshim
