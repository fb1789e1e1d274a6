#include "policies/whole_swap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "policies/choice/judgement.hpp"
#include "policies/choice/register_sizes.hpp"

namespace zeshim {
namespace {

std::optional<Reason> why_launches_may_not_fit(const KernelCase& kernel, std::uint32_t limit) {
    // Even where every group fits, a cooperative launch may not. So only the user can allow a swap.
    if (kernel.settings.max_group_size == 0) {
        return Reason{
            ReasonCode::group_size_unknown,
            fmt::format("a large build takes groups of {}; set max_group_size if no launch is "
                        "larger, and none is cooperative",
                        limit)};
    }
    const std::uint32_t items = kernel.known_group_items();
    if (items <= limit || limit >= kernel.before.max_group_items) return std::nullopt;
    return Reason{
        ReasonCode::group_too_small,
        fmt::format("a large build takes groups of {}, and launches reach {}", limit, items)};
}

// Anything else would need quoting, which the compiler's option parser does not have.
bool fits_in_option(std::string_view name) {
    return !name.empty() && std::ranges::all_of(name, [](char c) {
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
               c == '_' || c == '.' || c == '$';
    });
}

bool contains(std::string_view name, std::string_view part) {
    return name.find(part) != std::string_view::npos;
}

// The options match by substring: these would go large along with a target.
std::vector<std::string_view> bystanders(std::span<const std::string> all_kernels,
                                         const std::vector<KernelCase*>& targets) {
    std::unordered_set<std::string_view> chosen;
    for (const KernelCase* target : targets) chosen.insert(target->name);
    std::vector<std::string_view> names;
    for (const std::string& name : all_kernels) {
        const auto catches = [&](const KernelCase* target) { return contains(name, target->name); };
        if (!chosen.contains(name) && std::ranges::any_of(targets, catches))
            names.emplace_back(name);
    }
    return names;
}

}  // namespace

std::optional<Reason> swap_obstacle(const KernelCase& kernel) {
    if (!may_go_large(kernel)) {
        if (sizes_to_try(kernel).empty()) return why_no_register_size(kernel);
        return Reason{ReasonCode::shared_state,
                      "in a swapped module a kernel can only go to 256 registers"};
    }
    if (kernel.groups_may_wait) {
        return Reason{ReasonCode::shared_state,
                      "its groups may wait for each other, and a swapped module would hold fewer"};
    }
    if (!fits_in_option(kernel.name)) {
        return Reason{ReasonCode::name_clash, "the name cannot stand in a compiler option"};
    }
    return why_launches_may_not_fit(
        kernel, group_limit(*kernel.device, {large_registers, kernel.before.simd.value_or(0)}));
}

std::string swap_options(std::span<const std::string> all_kernels,
                         std::vector<KernelCase*> targets) {
    std::vector<std::string_view> regular;
    const auto clashes = [&](KernelCase* target) {
        // "regular" wins, so it must not match a target in turn.
        const auto clash = std::ranges::find_if(regular, [&](std::string_view name) {
            return contains(target->name, name) ||
                   (contains(name, target->name) && !fits_in_option(name));
        });
        if (clash == regular.end()) return false;
        target->obstacle =
            Reason{ReasonCode::name_clash,
                   fmt::format("the compiler's option cannot tell it from {}", *clash)};
        return true;
    };
    do {
        regular = bystanders(all_kernels, targets);
    } while (std::erase_if(targets, clashes) != 0);

    std::string options;
    for (const KernelCase* target : targets) options += " -ze-opt-large-grf-kernel " + target->name;
    for (const std::string_view name : regular) {
        options += fmt::format(" -ze-opt-regular-grf-kernel {}", name);
    }
    return options;
}

void judge_swap(const KernelCase& kernel, Trial& trial) {
    trial.handle_memory_bytes = 0;  // the build stands in for the original
    judge(kernel, trial);
    if (trial.outcome == Outcome::rejected) return;
    if (auto reason = why_launches_may_not_fit(kernel, trial.limits.max_group_items)) {
        trial.outcome = Outcome::rejected;
        trial.reason = {ReasonCode::group_too_small, std::move(reason->detail)};
    }
}

}  // namespace zeshim
