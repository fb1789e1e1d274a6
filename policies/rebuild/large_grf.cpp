#include <fmt/core.h>

#include <algorithm>

#include "policies/rebuild/proposals.hpp"

namespace zeshim {
namespace {

bool contains(const std::vector<std::uint32_t>& sizes, std::uint32_t size) {
    return std::ranges::find(sizes, size) != sizes.end();
}

// An unknown device gets a try at the usual sizes, until one shows that it has no effect.
std::vector<std::uint32_t> device_sizes(const KernelCase& kernel) {
    if (kernel.device_ignores_sizes) return {kernel.registers()};
    if (kernel.device->register_sizes.empty()) return {default_registers, large_registers};
    return kernel.device->register_sizes;
}

std::vector<std::uint32_t> allowed_sizes(const KernelCase& kernel) {
    std::vector<std::uint32_t> sizes = device_sizes(kernel);
    std::erase_if(sizes,
                  [&](auto size) { return contains(kernel.settings.registers.forbid, size); });
    return sizes;
}

}  // namespace

std::optional<std::uint32_t> demanded_registers(const KernelCase& kernel) {
    const auto& rule = kernel.settings.registers;
    if (rule.force != 0) {
        return rule.force == kernel.registers() ? std::nullopt : std::optional(rule.force);
    }
    if (!contains(rule.forbid, kernel.registers())) return std::nullopt;
    const std::vector<std::uint32_t> sizes = allowed_sizes(kernel);
    if (sizes.empty()) return std::nullopt;
    const auto larger = std::ranges::upper_bound(sizes, kernel.registers());
    return larger != sizes.end() ? *larger : sizes.back();
}

void propose_register_sizes(const KernelCase& kernel, std::vector<Recipe>& recipes) {
    if (kernel.register_pin) return;
    const std::vector<std::uint32_t> sizes = allowed_sizes(kernel);
    if (const auto demanded = demanded_registers(kernel)) {
        if (contains(sizes, *demanded)) recipes.push_back({.registers = *demanded});
        return;
    }
    if (!kernel.settings.large_grf.enabled || kernel.settings.registers.force != 0) return;
    for (const std::uint32_t size : sizes) {
        if (size > kernel.registers()) recipes.push_back({.registers = size});
    }
}

bool may_go_large(const KernelCase& kernel) {
    std::vector<Recipe> recipes;
    propose_register_sizes(kernel, recipes);
    return std::ranges::find(recipes, Recipe{.registers = large_registers}) != recipes.end();
}

Reason why_no_register_size(const KernelCase& kernel) {
    const auto demanded = demanded_registers(kernel);
    const std::vector<std::uint32_t> sizes = device_sizes(kernel);
    if (!demanded && !kernel.settings.large_grf.enabled) {
        return {"disabled", "large_grf.enabled is false"};
    }
    if (kernel.register_pin) {
        return {"pinned", fmt::format("the application set the size by {}", *kernel.register_pin)};
    }
    if (demanded && !contains(sizes, *demanded)) {
        return {"size_unsupported",
                fmt::format("the device has no mode with {} registers", *demanded)};
    }
    if (sizes.back() <= kernel.registers()) {
        return {"no_larger_size", fmt::format("the device has no mode with more than {} registers",
                                              kernel.registers())};
    }
    return {"forbidden", "registers.force or registers.forbid rules out the other sizes"};
}

}  // namespace zeshim
