#include "policies/choice/suggestions.hpp"

#include <algorithm>
#include <array>

#include "formats/spirv/edit.hpp"
#include "formats/spirv/private_to_slm.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim {
namespace {

struct Lever {
    const char* key;
    void (*pull)(KernelCase&);
};

constexpr std::array levers{
    Lever{"large_grf.enabled",
          [](KernelCase& kernel) { kernel.settings.large_grf.enabled = true; }},
    Lever{"large_grf.other_spill_cost",
          [](KernelCase& kernel) { kernel.settings.large_grf.other_spill_cost = true; }},
    Lever{"large_grf.schedule_for_pressure",
          [](KernelCase& kernel) { kernel.settings.large_grf.schedule_for_pressure = true; }},
    Lever{"large_grf.narrow_simd",
          [](KernelCase& kernel) { kernel.settings.large_grf.narrow_simd = Narrowing::on; }},
    Lever{"private_to_slm.enabled", [](KernelCase& kernel) {
              if (kernel.settings.private_to_slm.enabled ||
                  kernel.arrays.value_or(MovableArrays{}).bytes == 0)
                  return;
              kernel.settings.private_to_slm.enabled = true;
              // A launch will show the size.
              if (kernel.known_group_items() == 0) kernel.launch_group_items = 1;
          }}};

}  // namespace

MovableArrays movable_arrays(const Program& program, const KernelCase& kernel) {
    if (program.parts.size() != 1) return {};
    try {
        const Bytes code = spirv::extract_kernels(program.parts.front().module, {&kernel.name, 1});
        const spirv::Module alone(code);
        const spirv::SlmLimits limits{kernel.required_group_items.value_or(1),
                                      kernel.device->max_local_bytes};
        MovableArrays found;
        for (const auto& array :
             spirv::move_private_arrays(alone, alone.kernels().front(), limits).arrays) {
            if (!array.moved) continue;
            found.smallest_bytes = std::min(array.bytes_per_item,
                                            found.bytes == 0 ? UINT32_MAX : found.smallest_bytes);
            found.bytes += array.bytes_per_item;
        }
        return found;
    } catch (const FormatError&) {
        return {};
    }
}

std::vector<std::string> untried_keys(const KernelCase& kernel) {
    if (!kernel.still_spills() || !untried_recipes(kernel).empty()) return {};
    std::vector<std::string> keys;
    for (const Lever& lever : levers) {
        KernelCase changed = kernel;
        lever.pull(changed);
        if (!untried_recipes(changed).empty()) keys.emplace_back(lever.key);
    }
    return keys;
}

}  // namespace zeshim
