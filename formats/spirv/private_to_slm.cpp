#include "formats/spirv/private_to_slm.hpp"

#include <fmt/core.h>

#include "formats/spirv/slm/rewrite.hpp"

namespace zeshim::spirv {
namespace {

void check_request(const Module& module, const Kernel& kernel, const SlmLimits& limits) {
    if (module.index().entry_points.size() != 1) {
        throw FormatError("arrays can move only in a module that holds one kernel");
    }
    if (module.traits().uses_function_pointers || module.traits().vector_backend) {
        throw FormatError("arrays cannot move with function pointers or the vector back end");
    }
    if (limits.group_items == 0 || limits.group_items > max_group_items) {
        throw FormatError(fmt::format("arrays cannot move for groups of {}", limits.group_items));
    }
    if (!kernel.required_group) return;
    std::uint64_t items = 1;
    for (const std::uint32_t extent : *kernel.required_group) {
        items *= extent;
        if (items > limits.group_items) {
            throw FormatError(
                fmt::format("the kernel requires groups of more than {}", limits.group_items));
        }
    }
}

std::vector<PrivateArray> describe_arrays(const Index& index, const slm::Plan& plan) {
    std::map<Id, std::string_view> names;
    for (const Instruction& global : index.globals()) {
        if (global.opcode() == spv::OpName && plan.flow.family_of.contains(global[1])) {
            names.emplace(global[1], global.string(2));
        }
    }
    std::vector<PrivateArray> arrays;
    for (const slm::Array& array : plan.flow.arrays) {
        const slm::Placement& placement = plan.placements[array.family];
        const std::string_view name = names[array.variable];
        arrays.push_back({.name = name.empty() ? fmt::format("%{}", array.variable) : shorten(name),
                          .bytes_per_item = array.bytes,
                          .moved = placement.moves,
                          .reason = placement.reason,
                          .interleaved = placement.moves && placement.interleaved()});
    }
    return arrays;
}

}  // namespace

SlmRewrite move_private_arrays(const Module& module, const Kernel& kernel,
                               const SlmLimits& limits) {
    check_request(module, kernel, limits);
    const slm::Plan plan = slm::plan_moves(module.index(), limits);
    SlmRewrite result{.local_bytes = plan.local_bytes,
                      .arrays = describe_arrays(module.index(), plan)};
    if (plan.local_bytes != 0) result.code = slm::rewrite(module.index(), plan);
    return result;
}

}  // namespace zeshim::spirv
