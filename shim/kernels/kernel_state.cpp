#include "shim/kernels/kernel_state.hpp"

#include <algorithm>

#include "shim/driver/raw_handles.hpp"
#include "shim/runtime.hpp"

namespace zeshim {

KernelState::KernelState(std::shared_ptr<ModuleState> module, ze_kernel_handle_t original,
                         const engine::Decision& decision, std::string kernel_id,
                         std::uint32_t argument_count)
    : original_(original),
      traced_(decision.kernel.settings.trace.launches),
      timed_(decision.kernel.settings.timing.enabled || traced_),
      original_counts_as_(decision.applied() ? Ran::rebuild : Ran::original),
      state_(argument_count),
      own_build_((decision.applied() ? decision.recipe() : Recipe{}).label()),
      statistics_(std::make_shared<LaunchStatistics>(std::move(kernel_id), decision.kernel.name)),
      shape_(&statistics_->unlisted_shape()),
      module_(std::move(module)) {}

void KernelState::expect_rebuild(std::shared_ptr<engine::Search> search, ze_kernel_flags_t flags) {
    rebuild_ = std::make_unique<RebuiltKernel>(*module_, std::move(search), original_, flags,
                                               state_, fast_target_);
}

void KernelState::retire_rebuild() noexcept {
    if (may_run_rebuild()) rebuild_->retire();
}

ze_result_t KernelState::set_group_size(const Api& api, GroupSize size) noexcept {
    const ze_result_t result = api.zeKernelSetGroupSize(original_, size.x, size.y, size.z);
    if (result == ZE_RESULT_SUCCESS) {
        note_group_size(size);
    } else {
        state_.group_size_is_in_doubt = true;
        leave_fast_path();
    }
    return result;
}

void KernelState::note_group_size(GroupSize size) noexcept {
    if (state_.group_size.value == size && !state_.group_size_is_in_doubt) return;
    state_.group_size.set(size);
    state_.group_size_is_in_doubt = false;
    shape_ = &statistics_->shape(size);
    leave_fast_path();
}

ze_result_t KernelState::set_argument(const Api& api, std::uint32_t index, std::size_t size,
                                      const void* value) noexcept {
    const ze_result_t result = api.zeKernelSetArgumentValue(original_, index, size, value);
    if (index >= state_.argument_count()) return result;
    if (result == ZE_RESULT_SUCCESS && is_local_argument(index, size, value)) {
        note_local_argument(index, size);
    } else if (may_run_rebuild()) {
        leave_fast_path();
        const Argument declared = signature() ? (*signature_)[index] : Argument{};
        const bool is_recorded = result == ZE_RESULT_SUCCESS
                                     ? state_.set_argument(index, declared, size, value)
                                     : state_.doubt_argument(index);
        if (!is_recorded) retire_rebuild();
    }
    return result;
}

// A null value is local memory or a null buffer. For statistics alone, only the size of a pointer
// is worth looking the signature up for.
inline bool KernelState::is_local_argument(std::uint32_t index, std::size_t size,
                                           const void* value) noexcept {
    if (may_run_rebuild() || (!value && size == sizeof(void*))) signature();
    return signature_ ? (*signature_)[index].kind == ArgumentKind::local
                      : !value && size != sizeof(void*);
}

void KernelState::note_local_argument(std::uint32_t index, std::size_t size) noexcept {
    const std::uint32_t before = state_.local_argument_bytes();
    if (!state_.set_local_argument(index, size)) retire_rebuild();
    if (may_run_rebuild() || state_.local_argument_bytes() != before) leave_fast_path();
}

void KernelState::note_launch_state(GroupSize size, void** arguments) noexcept {
    note_group_size(size);
    if (!signature() || !has_local_arguments_) return;
    for (std::uint32_t index = 0; index < signature_->size(); ++index) {
        if ((*signature_)[index].kind != ArgumentKind::local || !arguments[index]) continue;
        note_local_argument(index, *static_cast<const std::size_t*>(arguments[index]));
    }
}

// The last resort. It gives 0 for a local argument and for an unused one alike.
std::optional<Signature> KernelState::signature_from_driver() const {
    Function<decltype(zexKernelGetArgumentSize)> get_size;
    get_size.bind(device().driver->extension(module_->api, "zexKernelGetArgumentSize"));
    Signature sizes(state_.argument_count(), {.kind = ArgumentKind::value});
    for (std::uint32_t index = 0; index < sizes.size(); ++index) {
        const ze_result_t result = get_size(raw_handles::raw(original_), index, &sizes[index].size);
        if (result != ZE_RESULT_SUCCESS || sizes[index].size == 0) return std::nullopt;
    }
    return sizes;
}

void KernelState::seek_signature() noexcept {
    if (OwnWork::in_progress()) return;
    signature_is_sought_ = guarded("reading a signature", [&] {
        signature_ = module_->signature(statistics_->name(), state_.argument_count());
        if (!signature_) signature_ = signature_from_driver();
    });
    has_local_arguments_ = signature_ && std::ranges::any_of(*signature_, [](const Argument& a) {
                               return a.kind == ArgumentKind::local;
                           });
}

std::optional<GroupSize> KernelState::suggest_group_size(const Api& api, GroupSize items) noexcept {
    if (!may_run_rebuild()) return std::nullopt;
    const std::lock_guard guard(state_lock);
    return rebuild_->suggest_group_size(api, items);
}

void KernelState::answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept {
    if (!may_run_rebuild()) return;
    if (rebuild_->answers_queries()) {
        const std::lock_guard guard(state_lock);
        return rebuild_->answer_properties(api, properties);
    }
    // DPC++ reads the properties of every kernel, and its limit only by the extension.
    if (!statistics_->name().starts_with("_ZTS") ||
        find_extension(properties.pNext, stype_kernel_max_group)) {
        statistics_->asked_original_limit = true;
    }
}

// A query, so it may run beside launches.
void KernelState::answer_residency(const Api& api, std::uint32_t& groups) noexcept {
    if (!may_run_rebuild()) return;
    rebuild_->note_residency_query();
    fast_target_ = nullptr;
    if (!rebuild_->answers_queries()) {
        statistics_->asked_original_residency = true;
        return;
    }
    const std::lock_guard guard(state_lock);
    rebuild_->answer_residency(api, groups);
}

void KernelState::count(const Choice& launched) noexcept {
    LaunchStatistics& statistics = *statistics_for(launched);
    LaunchStatistics::Shape& shape = &statistics == statistics_.get() || !state_.group_size.value
                                         ? *shape_
                                         : statistics.shape(*state_.group_size.value);
    std::atomic<std::uint64_t>& counter = shape.count(launched.ran);
    counter.fetch_add(1, std::memory_order_relaxed);
    if (state_.local_argument_bytes() > statistics.max_local_argument_bytes) {
        statistics.max_local_argument_bytes = state_.local_argument_bytes();
    }
    if (!launched.is_repeatable || timed_) return;
    fast_counter_.store(&counter, std::memory_order_relaxed);
    fast_target_ = launched.kernel;
    if (launched.kernel != original_ && !rebuild_->suits_fast_path()) fast_target_ = nullptr;
}

void keep_to_original(ze_kernel_handle_t kernel, const char* why) noexcept {
    KernelState* state = kernels.find(kernel);
    if (!state || !state->may_run_rebuild()) return;
    const std::lock_guard guard(state->state_lock);
    state->retire_rebuild();
    guarded("logging a note",
            [&] { note_unused_rebuild(state->module(), state->statistics()->name(), why); });
}

}  // namespace zeshim
