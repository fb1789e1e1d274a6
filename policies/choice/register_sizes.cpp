#include "policies/choice/register_sizes.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace zeshim {
namespace {

bool contains(const std::vector<std::uint32_t>& sizes, std::uint32_t size) {
    return std::ranges::find(sizes, size) != sizes.end();
}

// An unknown device gets a try at the usual sizes.
std::vector<std::uint32_t> device_sizes(const KernelCase& kernel) {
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
    if (!kernel.settings.rebuild.use.empty()) return std::nullopt;
    if (rule.force != 0) {
        return rule.force == kernel.registers() ? std::nullopt : std::optional(rule.force);
    }
    if (!contains(rule.forbid, kernel.registers())) return std::nullopt;
    const std::vector<std::uint32_t> sizes = allowed_sizes(kernel);
    if (sizes.empty()) return std::nullopt;
    const auto larger = std::ranges::upper_bound(sizes, kernel.registers());
    return larger != sizes.end() ? *larger : sizes.back();
}

bool may_have(const KernelCase& kernel, std::uint32_t registers) {
    if (registers == kernel.registers()) return true;
    const auto& rule = kernel.settings.registers;
    return !kernel.study.register_pin && !contains(rule.forbid, registers) &&
           (rule.force == 0 || rule.force == registers || !kernel.settings.rebuild.use.empty());
}

std::vector<std::uint32_t> sizes_to_try(const KernelCase& kernel) {
    if (kernel.study.register_pin) return {};
    std::vector<std::uint32_t> sizes = allowed_sizes(kernel);
    if (const auto demanded = demanded_registers(kernel)) {
        std::erase_if(sizes, [&](std::uint32_t size) { return size != *demanded; });
        return sizes;
    }
    if (!kernel.settings.large_grf.enabled || kernel.settings.registers.force != 0) return {};
    std::erase_if(sizes, [&](std::uint32_t size) {
        return size <= kernel.registers() ||
               !may_take_launches(kernel, size, kernel.before.simd.value_or(0));
    });
    return sizes;
}

std::uint32_t added_register_bytes(const KernelCase& kernel, std::uint32_t registers) {
    return (std::max(registers, kernel.registers()) - kernel.registers()) *
           register_bytes(*kernel.device);
}

bool may_take_launches(const KernelCase& kernel, std::uint32_t registers, std::uint32_t simd) {
    return group_limit(*kernel.device, {registers, simd}) >= kernel.least_group_items();
}

bool may_go_large(const KernelCase& kernel) {
    return contains(sizes_to_try(kernel), large_registers);
}

std::optional<Reason> why_not_this_size(const KernelCase& kernel, std::uint32_t registers) {
    if (kernel.study.register_pin && registers != kernel.registers()) {
        return Reason{ReasonCode::pinned, fmt::format("the application set the size by {}",
                                                      *kernel.study.register_pin)};
    }
    if (!contains(device_sizes(kernel), registers)) {
        return Reason{ReasonCode::size_unsupported,
                      fmt::format("the device has no mode with {} registers", registers)};
    }
    return std::nullopt;
}

Reason why_no_register_size(const KernelCase& kernel) {
    const auto demanded = demanded_registers(kernel);
    const std::vector<std::uint32_t> sizes = device_sizes(kernel);
    if (!demanded && !kernel.settings.large_grf.enabled) {
        return {ReasonCode::disabled, "large_grf.enabled is false"};
    }
    if (demanded || kernel.study.register_pin) {
        if (auto reason = why_not_this_size(kernel, demanded.value_or(0)))
            return std::move(*reason);
    }
    if (sizes.back() <= kernel.registers()) {
        return {
            ReasonCode::no_larger_size,
            fmt::format("the device has no mode with more than {} registers", kernel.registers())};
    }
    if (!may_take_launches(kernel, sizes.back(), kernel.before.simd.value_or(0))) {
        return {
            ReasonCode::group_too_small,
            fmt::format("more registers would not take groups of {}", kernel.least_group_items())};
    }
    return {ReasonCode::forbidden, "registers.force or registers.forbid rules out the other sizes"};
}

}  // namespace zeshim
