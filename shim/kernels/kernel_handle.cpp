#include "shim/kernels/kernel_handle.hpp"

#include <algorithm>

#include "base/signal_handler.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/runtime.hpp"

namespace zeshim {

KernelHandle::KernelHandle(std::shared_ptr<ModuleHandle> module, ze_kernel_handle_t original,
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

KernelHandle::~KernelHandle() {
    if (!kernel_) return;
    module_->forget(fast_target_);
    kernel_->remove_handle();
}

void KernelHandle::attach(std::shared_ptr<engine::Kernel> kernel, ze_kernel_flags_t flags) {
    kernel_ = std::move(kernel);
    flags_ = flags;
    const engine::Decision& opened = kernel_->first_search().opened();
    if (!opened.wants_trials() || !opened.kernel.enforced()) return;
    module_->watch(fast_target_);
    may_run_rebuild_ = true;
}

// From now on setters are not recorded, so nothing recorded may be left to overwrite them.
void KernelHandle::retire_rebuild() noexcept {
    if (!may_run_rebuild()) return;
    state_.catch_up_original(module_->api, original_);
    may_run_rebuild_ = false;
    fast_target_ = nullptr;
}

void KernelHandle::give_up_rebuild(const engine::Failure& why) {
    retire_rebuild();
    warn("rebuild_unused", "launches run the original: " + why.reason.detail, why.error_code);
}

void KernelHandle::warn(const char* reason, std::string detail,
                        std::optional<std::uint32_t> error_code) const {
    runtime().log.write_once(
        {"warning", reason, std::move(detail), module_->hash, statistics_->name(), error_code});
}

ze_kernel_handle_t KernelHandle::complete_original() noexcept {
    if (!kernel_ || OwnWork::in_progress()) return original_;
    const std::lock_guard guard(choice_lock_);
    state_.catch_up_original(module_->api, original_);
    return original_;
}

// A handler that exits may have interrupted the very launch, and a forked child lacks its thread.
void KernelHandle::wait_for_launches() noexcept {
    if (!kernel_ || OwnWork::in_progress() || !kernel_->is_of_this_process()) return;
    if ((pins_ != 0 || state_lock.is_taken()) && in_signal_handler()) return;
    const OwnWork scope;
    const timespec pause = to_timespec(1);
    while (pins_ != 0) nanosleep(&pause, nullptr);
    const std::lock_guard guard(state_lock);
}

ze_result_t KernelHandle::set_group_size(const Api& api, GroupSize size) noexcept {
    const ze_result_t result = api.zeKernelSetGroupSize(original_, size.x, size.y, size.z);
    if (result == ZE_RESULT_SUCCESS) {
        note_group_size(size);
    } else {
        state_.group_size_is_in_doubt = true;
        leave_fast_path();
    }
    return result;
}

void KernelHandle::note_group_size(GroupSize size) noexcept {
    if (state_.group_size.value == size && !state_.group_size_is_in_doubt) return;
    state_.group_size.set(size);
    state_.group_size_is_in_doubt = false;
    shape_ = &statistics_->shape(size);
    leave_fast_path();
}

ze_result_t KernelHandle::set_argument(const Api& api, std::uint32_t index, std::size_t size,
                                       const void* value) noexcept {
    // While launches repeat on a rebuild, a plain value goes to that alone, as in a launch with
    // arguments. The original gets it when it is next needed.
    ze_kernel_handle_t target = fast_target();
    if (target && target != original_ && signature_ && index < state_.argument_count() &&
        state_.takes_value(index, (*signature_)[index], size, value) &&
        api.zeKernelSetArgumentValue(target, index, size, value) == ZE_RESULT_SUCCESS) {
        state_.set_value(index, value);
        return ZE_RESULT_SUCCESS;
    }
    if (may_run_rebuild()) state_.catch_up_original(api, original_);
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
inline bool KernelHandle::is_local_argument(std::uint32_t index, std::size_t size,
                                            const void* value) noexcept {
    if (may_run_rebuild() || (!value && size == sizeof(void*))) signature();
    return signature_ ? (*signature_)[index].kind == ArgumentKind::local
                      : !value && size != sizeof(void*);
}

void KernelHandle::note_local_argument(std::uint32_t index, std::size_t size) noexcept {
    const std::uint32_t before = state_.local_argument_bytes();
    if (!state_.set_local_argument(index, size)) retire_rebuild();
    if (may_run_rebuild() || state_.local_argument_bytes() != before) leave_fast_path();
}

void KernelHandle::note_launch_state(GroupSize size, void** arguments) noexcept {
    note_group_size(size);
    if (!signature() || !has_local_arguments_) return;
    for (std::uint32_t index = 0; index < signature_->size(); ++index) {
        if ((*signature_)[index].kind != ArgumentKind::local || !arguments[index]) continue;
        note_local_argument(index, *static_cast<const std::size_t*>(arguments[index]));
    }
}

// The last resort. It gives 0 for a local argument and for an unused one alike.
std::optional<Signature> KernelHandle::signature_from_driver() const {
    Function<decltype(zexKernelGetArgumentSize)> get_size;
    get_size.bind(device().driver->extension(module_->api, "zexKernelGetArgumentSize"));
    Signature sizes(state_.argument_count(), {.kind = ArgumentKind::value});
    for (std::uint32_t index = 0; index < sizes.size(); ++index) {
        const ze_result_t result = get_size(raw_handles::raw(original_), index, &sizes[index].size);
        if (result != ZE_RESULT_SUCCESS || sizes[index].size == 0) return std::nullopt;
    }
    return sizes;
}

void KernelHandle::seek_signature() noexcept {
    if (OwnWork::in_progress()) return;
    signature_is_sought_ = guarded("reading a signature", [&] {
        signature_ = module_->signature(statistics_->name(), state_.argument_count());
        if (!signature_) signature_ = signature_from_driver();
    });
    has_local_arguments_ = signature_ && std::ranges::any_of(*signature_, [](const Argument& a) {
                               return a.kind == ArgumentKind::local;
                           });
}

const std::shared_ptr<LaunchStatistics>& KernelHandle::statistics_for(const Choice& launch) const {
    const auto& further = further_statistics_.at(launch.search ? launch.search->number : 0);
    return further ? further : statistics_;
}

// The fast path reads its target and its sizes one after the other, while another thread may change
// both. So it serves only the first build that a size was settled on.
bool KernelHandle::is_first_sized_target(ze_kernel_handle_t target) noexcept {
    ze_kernel_handle_t first = nullptr;
    return sized_target_.compare_exchange_strong(first, target) || first == target;
}

void KernelHandle::count(const Choice& launched, const ze_group_count_t* groups) noexcept {
    LaunchStatistics& statistics = *statistics_for(launched);
    LaunchStatistics::Shape& shape = &statistics == statistics_.get() || !state_.group_size.value
                                         ? *shape_
                                         : statistics.shape(*state_.group_size.value);
    std::atomic<std::uint64_t>& counter = shape.count(launched.ran);
    counter.fetch_add(1, std::memory_order_relaxed);
    if (state_.local_argument_bytes() > statistics.max_local_argument_bytes) {
        statistics.max_local_argument_bytes = state_.local_argument_bytes();
    }
    GroupRange sizes = launched.sizes.value_or(GroupRange{});
    // A launch that is larger than all before it takes the general path, and so is noted here.
    if (kernel_)
        sizes.most = std::min(
            sizes.most, shape.note_groups(groups ? total_groups(*groups) : log::uncounted_groups));
    if (launched.sizes && !(launched.is_repeatable && is_first_sized_target(launched.kernel)))
        return leave_fast_path();
    if (!launched.is_repeatable || timed_) return;
    fast_sizes_.store(sizes, std::memory_order_relaxed);
    fast_counter_.store(&counter, std::memory_order_relaxed);
    fast_target_ = launched.kernel;
    if (launched.kernel != original_ && !suits_fast_path()) fast_target_ = nullptr;
}

void keep_to_original(ze_kernel_handle_t kernel, const char* why) noexcept {
    KernelHandle* state = kernels.find(kernel);
    if (!state || !state->may_run_rebuild()) return;
    const std::lock_guard guard(state->state_lock);
    state->retire_rebuild();
    guarded("logging a note", [&] { state->give_up_rebuild({{ReasonCode::not_possible, why}}); });
}

}  // namespace zeshim
