#include "shim/hooks/hooks.hpp"
#include "shim/launch/kernel_state.hpp"
#include "shim/modules/kernel_creation.hpp"

namespace zeshim::hooks {
namespace {

template <typename Setter, typename... Values>
ze_result_t set_on_both(const Setter& set, ze_kernel_handle_t kernel, Values... values) {
    KernelState* state = kernels.find(kernel);
    if (!state) return set(kernel, values...);
    return state->set_on_both([&](ze_kernel_handle_t each) { return set(each, values...); });
}

}  // namespace

ze_result_t zeKernelCreate(const Api& api, ze_module_handle_t module,
                           const ze_kernel_desc_t* descriptor, ze_kernel_handle_t* kernel) {
    const ze_result_t result = api.zeKernelCreate(module, descriptor, kernel);
    const auto* state = modules.find(module);
    if (result == ZE_RESULT_SUCCESS && state && !OwnWork::in_progress()) {
        guarded("adopting a kernel", [&] { adopt_kernel(*state, *descriptor, *kernel); });
    }
    return result;
}

ze_result_t zeKernelDestroy(const Api& api, ze_kernel_handle_t kernel) {
    auto state = kernels.extract(kernel);
    if (!state) return api.zeKernelDestroy(kernel);
    state->forget_raw_handles();
    const ze_result_t result = api.zeKernelDestroy(kernel);
    guarded("destroying a kernel", [&] {
        if (result == ZE_RESULT_SUCCESS) return state.reset();
        state->note_raw_handles();
        kernels.insert(kernel, std::move(state));
    });
    return result;
}

ze_result_t zeKernelSetGroupSize(const Api& api, ze_kernel_handle_t kernel, std::uint32_t x,
                                 std::uint32_t y, std::uint32_t z) {
    KernelState* state = kernels.find(kernel);
    return state ? state->set_group_size(api, {x, y, z})
                 : api.zeKernelSetGroupSize(kernel, x, y, z);
}

ze_result_t zeKernelSetArgumentValue(const Api& api, ze_kernel_handle_t kernel, std::uint32_t index,
                                     std::size_t size, const void* value) {
    KernelState* state = kernels.find(kernel);
    if (state && (state->rebuilt() || !value)) return state->set_argument(api, index, size, value);
    return api.zeKernelSetArgumentValue(kernel, index, size, value);
}

ze_result_t zeKernelSetCacheConfig(const Api& api, ze_kernel_handle_t kernel,
                                   ze_cache_config_flags_t flags) {
    return set_on_both(api.zeKernelSetCacheConfig, kernel, flags);
}

ze_result_t zeKernelSetIndirectAccess(const Api& api, ze_kernel_handle_t kernel,
                                      ze_kernel_indirect_access_flags_t flags) {
    return set_on_both(api.zeKernelSetIndirectAccess, kernel, flags);
}

ze_result_t zeKernelSetGlobalOffsetExp(const Api& api, ze_kernel_handle_t kernel, std::uint32_t x,
                                       std::uint32_t y, std::uint32_t z) {
    return set_on_both(api.zeKernelSetGlobalOffsetExp, kernel, x, y, z);
}

ze_result_t zeKernelSchedulingHintExp(const Api& api, ze_kernel_handle_t kernel,
                                      ze_scheduling_hint_exp_desc_t* hint) {
    return set_on_both(api.zeKernelSchedulingHintExp, kernel, hint);
}

// The sibling's suggestion keeps launches on the sibling, where it can take them.
ze_result_t zeKernelSuggestGroupSize(const Api& api, ze_kernel_handle_t kernel,
                                     std::uint32_t items_x, std::uint32_t items_y,
                                     std::uint32_t items_z, std::uint32_t* x, std::uint32_t* y,
                                     std::uint32_t* z) {
    const auto ask = [&](ze_kernel_handle_t asked) {
        return api.zeKernelSuggestGroupSize(asked, items_x, items_y, items_z, x, y, z);
    };
    KernelState* state = kernels.find(kernel);
    if (!state || !state->rebuilt()) return ask(kernel);
    if (state->sibling_has_local_room() && ask(kernel) == ZE_RESULT_SUCCESS) {
        return ZE_RESULT_SUCCESS;
    }
    return ask(state->original());
}

// Limits are the original's, since it takes any launch that the sibling cannot.
ze_result_t zeKernelSuggestMaxCooperativeGroupCount(const Api& api, ze_kernel_handle_t kernel,
                                                    std::uint32_t* count) {
    KernelState* state = kernels.find(kernel);
    if (state && !OwnWork::in_progress()) state->note_residency_query();
    return api.zeKernelSuggestMaxCooperativeGroupCount(state ? state->original() : kernel, count);
}

ze_result_t zeKernelGetProperties(const Api& api, ze_kernel_handle_t kernel,
                                  ze_kernel_properties_t* properties) {
    const KernelState* state = kernels.find(kernel);
    const ze_result_t result =
        api.zeKernelGetProperties(state ? state->original() : kernel, properties);
    if (result != ZE_RESULT_SUCCESS || !state || !state->rebuilt()) return result;

    const Figures& rebuilt = state->rebuilt_figures();
    // The driver never reports the vector back end's spills.
    if (rebuilt.simd != 1U) properties->spillMemSize = rebuilt.spill_bytes.value_or(0);
    for (auto* next = static_cast<NumberExtension*>(properties->pNext); next;
         next = static_cast<NumberExtension*>(next->next)) {
        // Only where the driver has answered the query.
        if (next->stype == stype_kernel_registers && next->number == state->original_registers()) {
            next->number = rebuilt.registers.value_or(next->number);
        }
    }
    return result;
}

}  // namespace zeshim::hooks
