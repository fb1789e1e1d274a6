#include "policies/choice/cost.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "policies/choice/occupancy.hpp"
#include "policies/cure.hpp"

namespace zeshim {
namespace {

double for_each_item(const Figures& build, std::optional<std::uint32_t> thread_bytes) {
    return static_cast<double>(thread_bytes.value_or(0)) / std::max(build.simd.value_or(1), 1U);
}

// A spill in whose code no access was found is in a form that the reader does not know.
bool traffic_decides(const KernelCase& kernel, const Figures& one, const Figures& other) {
    const auto is_known = [](const Figures& build) {
        return build.traffic() && !build.has_unread_private_memory();
    };
    return kernel.before.traffic() > 0U && is_known(one) && is_known(other);
}

double spill_cost(const KernelCase& kernel, const Figures& build, bool by_traffic) {
    if (by_traffic) return build.traffic().value_or(0);
    // Nothing tells how much the original's private memory is used, so it counts only on request.
    const Figures& before = kernel.before;
    const double given =
        kernel.minds_private_memory(before) ? 0 : for_each_item(before, before.private_bytes);
    return for_each_item(build, build.spill()) +
           std::max(for_each_item(build, build.private_bytes) - given, 0.0);
}

// 2 for a halving, and 1 where nothing is lost.
double loss(double before, double after) {
    return before > after && after > 0 ? before / after : 1;
}

double loss_of_threads(const KernelCase& kernel, const Figures& build) {
    const Figures& before = kernel.before;
    const double by_registers = before.threads_per_eu && build.threads_per_eu
                                    ? loss(*before.threads_per_eu, *build.threads_per_eu)
                                    : loss(build.registers.value_or(0), kernel.registers());
    const auto was = occupancy(*kernel.device, before, kernel.known_group_items(), 0);
    const auto is = occupancy(*kernel.device, build, kernel.known_group_items(), 0);
    return was && is ? std::max(by_registers, loss(was->share, is->share)) : by_registers;
}

// A halving raises the cost by a third, which removing a quarter makes up for.
double surcharge(double lost) { return 1 + (lost - 1) / 3; }

double build_cost(const KernelCase& kernel, const Trial& trial, bool by_traffic) {
    const Figures& build = trial.figures;
    double cost = spill_cost(kernel, build, by_traffic) *
                  surcharge(loss_of_threads(kernel, build)) *
                  surcharge(loss(kernel.before.simd.value_or(0), build.simd.value_or(0)));
    for (const Step& step : trial.recipe.steps) cost /= 1 - step.cure->least_gain;
    return cost;
}

}  // namespace

bool spills_less(const KernelCase& kernel, const Figures& one, const Figures& other) {
    const bool by_traffic = traffic_decides(kernel, one, other);
    return spill_cost(kernel, one, by_traffic) < spill_cost(kernel, other, by_traffic);
}

bool is_better(const KernelCase& kernel, const Trial& one, const Trial& other) {
    const bool by_traffic = traffic_decides(kernel, one.figures, other.figures);
    return build_cost(kernel, one, by_traffic) < build_cost(kernel, other, by_traffic);
}

std::string describe_spill(const Figures& build) {
    std::string text = fmt::format("{} bytes", build.spill().value_or(0));
    if (build.spill_traffic > 0U)
        text += fmt::format(" with a traffic of {}", *build.spill_traffic);
    if (build.private_traffic > 0U)
        text += fmt::format(" beside a private traffic of {}", *build.private_traffic);
    return text;
}

}  // namespace zeshim
