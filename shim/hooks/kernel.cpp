#include "shim/driver/raw_handles.hpp"
#include "shim/hooks/hooks.hpp"
#include "shim/kernels/kernel_creation.hpp"
#include "shim/kernels/kernel_handle.hpp"

namespace zeshim::hooks {
namespace {

// Passes on the result of a setter's call on the original, and records what that has taken.
template <typename Change>
ze_result_t recorded(ze_result_t result, ze_kernel_handle_t kernel, Change change) {
    KernelHandle* state = result == ZE_RESULT_SUCCESS ? kernels.find(kernel) : nullptr;
    if (!state) return result;
    const auto guard = state->lock_for_setter();
    change(state->state_to_change());
    return result;
}

// The kernel, if the original has answered a query of the application's.
KernelHandle* answered(ze_result_t result, ze_kernel_handle_t kernel) {
    return result == ZE_RESULT_SUCCESS && !OwnWork::in_progress() ? kernels.find(kernel) : nullptr;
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
    if (KernelHandle* known = kernels.find(kernel)) known->wait_for_launches();
    auto state = kernels.extract(kernel);
    if (!state) return api.zeKernelDestroy(kernel);
    raw_handles::forget(kernel);
    const ze_result_t result = api.zeKernelDestroy(kernel);
    guarded("destroying a kernel", [&] {
        if (result == ZE_RESULT_SUCCESS) return state.reset();
        raw_handles::note(api, ZEL_HANDLE_KERNEL, kernel);
        kernels.insert(kernel, std::move(state));
    });
    return result;
}

ze_result_t zeKernelSetGroupSize(const Api& api, ze_kernel_handle_t kernel, std::uint32_t x,
                                 std::uint32_t y, std::uint32_t z) {
    KernelHandle* state = kernels.find(kernel);
    if (!state) return api.zeKernelSetGroupSize(kernel, x, y, z);
    const auto guard = state->lock_for_setter();
    return state->set_group_size(api, {x, y, z});
}

ze_result_t zeKernelSetArgumentValue(const Api& api, ze_kernel_handle_t kernel, std::uint32_t index,
                                     std::size_t size, const void* value) {
    KernelHandle* state = kernels.find(kernel);
    if (state && (state->may_run_rebuild() || !value)) {
        const auto guard = state->lock_for_setter();
        return state->set_argument(api, index, size, value);
    }
    return api.zeKernelSetArgumentValue(kernel, index, size, value);
}

ze_result_t zeKernelSetCacheConfig(const Api& api, ze_kernel_handle_t kernel,
                                   ze_cache_config_flags_t flags) {
    return recorded(api.zeKernelSetCacheConfig(kernel, flags), kernel,
                    [&](RecordedState& state) { state.cache_config.set(flags); });
}

// Each call adds to the flags.
ze_result_t zeKernelSetIndirectAccess(const Api& api, ze_kernel_handle_t kernel,
                                      ze_kernel_indirect_access_flags_t flags) {
    return recorded(api.zeKernelSetIndirectAccess(kernel, flags), kernel,
                    [&](RecordedState& state) {
                        state.indirect_access.set(state.indirect_access.value.value_or(0) | flags);
                    });
}

ze_result_t zeKernelSetGlobalOffsetExp(const Api& api, ze_kernel_handle_t kernel, std::uint32_t x,
                                       std::uint32_t y, std::uint32_t z) {
    return recorded(api.zeKernelSetGlobalOffsetExp(kernel, x, y, z), kernel,
                    [&](RecordedState& state) {
                        state.global_offset.set({x, y, z});
                    });
}

ze_result_t zeKernelSchedulingHintExp(const Api& api, ze_kernel_handle_t kernel,
                                      ze_scheduling_hint_exp_desc_t* hint) {
    if (hint && hint->pNext) keep_to_original(kernel, "its scheduling hint has an extension");
    return recorded(api.zeKernelSchedulingHintExp(kernel, hint), kernel,
                    [&](RecordedState& state) { state.scheduling_hint.set(hint->flags); });
}

// Advice, so it always answers for the build that would run.
ze_result_t zeKernelSuggestGroupSize(const Api& api, ze_kernel_handle_t kernel,
                                     std::uint32_t items_x, std::uint32_t items_y,
                                     std::uint32_t items_z, std::uint32_t* x, std::uint32_t* y,
                                     std::uint32_t* z) {
    const ze_result_t result =
        api.zeKernelSuggestGroupSize(kernel, items_x, items_y, items_z, x, y, z);
    KernelHandle* state = result == ZE_RESULT_SUCCESS ? kernels.find(kernel) : nullptr;
    if (const auto size =
            state ? state->suggest_group_size(api, {items_x, items_y, items_z}) : std::nullopt) {
        std::tie(*x, *y, *z) = std::tie(size->x, size->y, size->z);
    }
    return result;
}

ze_result_t zeKernelSuggestMaxCooperativeGroupCount(const Api& api, ze_kernel_handle_t kernel,
                                                    std::uint32_t* count) {
    const ze_result_t result = api.zeKernelSuggestMaxCooperativeGroupCount(kernel, count);
    if (KernelHandle* state = answered(result, kernel)) state->answer_residency(api, *count);
    return result;
}

ze_result_t zeKernelGetProperties(const Api& api, ze_kernel_handle_t kernel,
                                  ze_kernel_properties_t* properties) {
    const ze_result_t result = api.zeKernelGetProperties(kernel, properties);
    if (KernelHandle* state = answered(result, kernel)) state->answer_properties(api, *properties);
    return result;
}

// Its answer depends on the buffer arguments, so the original needs the latest.
ze_result_t zeKernelGetAllocationPropertiesExp(const Api& api, ze_kernel_handle_t kernel,
                                               std::uint32_t* count,
                                               AllocationProperties* properties) {
    if (KernelHandle* state = kernels.find(kernel)) {
        const std::lock_guard guard(state->state_lock);
        state->complete_original();
    }
    return api.zeKernelGetAllocationPropertiesExp(kernel, count, properties);
}

ze_result_t zeImageDestroy(const Api& api, ze_image_handle_t image) {
    ++destroyed_argument_handles;
    return api.zeImageDestroy(image);
}

ze_result_t zeSamplerDestroy(const Api& api, ze_sampler_handle_t sampler) {
    ++destroyed_argument_handles;
    return api.zeSamplerDestroy(sampler);
}

}  // namespace zeshim::hooks
