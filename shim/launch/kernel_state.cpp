#include "shim/launch/kernel_state.hpp"

#include <algorithm>

#include "shim/driver/raw_handles.hpp"
#include "shim/modules/module_state.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {

KernelState::KernelState(std::shared_ptr<ModuleState> module, const Decision& decision,
                         const log::Kernel& record, ze_kernel_handle_t handle,
                         ze_kernel_handle_t original)
    : handle_(handle),
      original_(original),
      timed_(decision.kernel.settings.timing.enabled),
      api_(module->api),
      device_(module->device),
      argument_count_(decision.argument_count),
      original_figures_(record.before),
      rebuilt_figures_(record.after),
      statistics_(
          std::make_shared<LaunchStatistics>(record.kernel_id, record.name, record.applied)),
      module_(std::move(module)) {
    shape_ = &statistics_->unlisted_shape();
    if (rebuilt()) {
        sibling_ = decision.sibling;
        sibling_group_limit_ = record.after.max_group_items.value_or(0);
        // Until one is set, a kernel has its required group size, or else one of its SIMD width.
        sibling_has_group_size_ =
            record.required_group_items ||
            (record.after.simd == record.before.simd && record.after.simd <= sibling_group_limit_);
    }
    update_direct();
}

KernelState::~KernelState() = default;

void KernelState::note_raw_handles() const noexcept {
    raw_handles::note(ZEL_HANDLE_KERNEL, handle_);
    if (rebuilt()) raw_handles::note(ZEL_HANDLE_KERNEL, original_);
}

void KernelState::forget_raw_handles() const noexcept {
    raw_handles::forget(handle_);
    raw_handles::forget(original_);
}

void KernelState::retire() noexcept {
    retired_ = true;
    update_direct();
}

// A query, so it may run beside launches.
void KernelState::note_residency_query() noexcept {
    if (!rebuilt()) return;
    residency_queried_ = true;
    direct_ = false;
}

ze_result_t KernelState::set_group_size(const Api& api, GroupSize size) noexcept {
    const ze_result_t result = api.zeKernelSetGroupSize(original_, size.x, size.y, size.z);
    if (result == ZE_RESULT_SUCCESS) {
        note_group_size(size);
    } else {
        repeat_path = LaunchPath::undecided;  // the driver may have kept a size that it refused
    }
    if (!rebuilt()) return result;

    // The old driver accepts a group that is too large, so its answer is not enough.
    sibling_has_group_size_ =
        result == ZE_RESULT_SUCCESS && size.x * size.y * size.z <= sibling_group_limit_ &&
        api.zeKernelSetGroupSize(handle_, size.x, size.y, size.z) == ZE_RESULT_SUCCESS;
    update_direct();
    return result;
}

void KernelState::change_group_size(GroupSize size) noexcept {
    group_size_ = size;
    shape_.store(&statistics_->shape(size), std::memory_order_release);
}

ze_result_t KernelState::set_argument(const Api& api, std::uint32_t index, std::size_t size,
                                      const void* value) noexcept {
    const ze_result_t result = set_on_both([&](ze_kernel_handle_t kernel) {
        return api.zeKernelSetArgumentValue(kernel, index, size, value);
    });
    if (!value && result == ZE_RESULT_SUCCESS && is_local_argument(index, size)) {
        note_local_argument(index, size);
    }
    return result;
}

// A null value is local memory or a null buffer. Only the size of a pointer leaves it in doubt.
bool KernelState::is_local_argument(std::uint32_t index, std::size_t size) noexcept {
    if (index >= argument_count_) return false;
    if (size != sizeof(void*) && !signature_) return true;
    const Signature* known = signature_for_sizes();
    return known && (*known)[index].kind == ArgumentKind::local;
}

void KernelState::note_local_argument(std::uint32_t index, std::size_t size) noexcept {
    if (local_argument_bytes_.empty() &&
        !guarded("noting local memory", [&] { local_argument_bytes_.resize(argument_count_); })) {
        retire();
        return;
    }
    const auto bytes = static_cast<std::uint32_t>(std::min<std::size_t>(size, 1U << 24));
    if (local_argument_bytes_[index] == bytes) return;
    total_local_argument_bytes_ += bytes - std::exchange(local_argument_bytes_[index], bytes);
    update_direct();
}

bool KernelState::has_local_sizes(void** arguments) const noexcept {
    if (local_argument_bytes_.empty()) return false;
    for (std::uint32_t index = 0; index < signature_->size(); ++index) {
        if ((*signature_)[index].kind != ArgumentKind::local) continue;
        const auto* size = static_cast<const std::size_t*>(arguments[index]);
        if (!size || *size != local_argument_bytes_[index]) return false;
    }
    return true;
}

void KernelState::note_local_arguments(void** arguments) noexcept {
    const Signature* known = signature_for_sizes();
    for (std::uint32_t index = 0; known && index < known->size(); ++index) {
        if ((*known)[index].kind != ArgumentKind::local || !arguments[index]) continue;
        note_local_argument(index, *static_cast<const std::size_t*>(arguments[index]));
    }
}

// The last resort. It gives 0 for a local argument and for an unused one alike.
std::optional<Signature> KernelState::signature_from_driver() const {
    Function<decltype(zexKernelGetArgumentSize)> get_size;
    get_size.bind(device_.driver->extension(api_, "zexKernelGetArgumentSize"));
    Signature sizes(argument_count_, {.kind = ArgumentKind::value});
    for (std::uint32_t index = 0; index < argument_count_; ++index) {
        const ze_result_t result = get_size(raw_handles::raw(handle_), index, &sizes[index].size);
        if (result != ZE_RESULT_SUCCESS || sizes[index].size == 0) return std::nullopt;
    }
    return sizes;
}

// Statistics alone are not worth waiting for another thread's rebuild in the same module.
const Signature* KernelState::signature_for_sizes() noexcept {
    if (!signature_sought_) seek_signature(rebuilt());
    return signature_ ? &*signature_ : nullptr;
}

void KernelState::seek_signature(bool may_wait) noexcept {
    if (OwnWork::in_progress()) return;
    std::unique_lock guard(module_->lock, std::try_to_lock);
    if (!guard && !may_wait) return;
    if (!guard) guard.lock();
    signature_sought_ = guarded("reading a signature", [&] {
        signature_ = module_->signature(statistics_->name(), argument_count_);
        if (!signature_) signature_ = signature_from_driver();
        repeatable_ = signature_ && (!rebuilt() || deferred_.prepare(*signature_));
    });
    has_local_arguments_ = signature_ && std::ranges::any_of(*signature_, [](const Argument& a) {
                               return a.kind == ArgumentKind::local;
                           });
}

bool KernelState::sibling_fits() const noexcept {
    return !retired_ && sibling_has_group_size_ && sibling_has_local_room();
}

bool KernelState::sibling_has_local_room() const noexcept {
    if (total_local_argument_bytes_ == 0 ||
        rebuilt_figures_.local_bytes <= original_figures_.local_bytes) {
        return true;
    }
    // Each argument may start at the alignment of the widest vector.
    constexpr std::uint64_t alignment = 128;
    std::uint64_t needed = round_up(rebuilt_figures_.local_bytes.value_or(0), alignment);
    for (const std::uint32_t bytes : local_argument_bytes_) needed += round_up(bytes, alignment);
    return needed <= device_.info.max_local_bytes;
}

// A new peak of local memory takes the careful path once, to be noted only if it is launched.
void KernelState::update_direct() noexcept {
    direct_.store(!timed_ && (!rebuilt() || (sibling_fits() && !residency_queried_)) &&
                      total_local_argument_bytes_ <=
                          statistics_->max_local_argument_bytes.load(std::memory_order_relaxed),
                  std::memory_order_relaxed);
}

bool KernelState::sibling_takes_changes(std::uint32_t flags, bool resident) const noexcept {
    const auto may_change = [&](std::uint32_t what) { return flags == 0 || (flags & what) != 0; };
    if ((flags & mutable_kernel) != 0) return false;
    if (resident && may_change(mutable_group_count | mutable_group_size | mutable_arguments)) {
        return false;
    }
    if (may_change(mutable_group_size) &&
        sibling_group_limit_ < original_figures_.max_group_items) {
        return false;
    }
    return !may_change(mutable_arguments) ||
           rebuilt_figures_.local_bytes <= original_figures_.local_bytes;
}

// A persistent kernel with a barrier of its own needs all groups resident, even in a plain launch.
bool KernelState::sibling_keeps_residency(const Api& api,
                                          const LaunchDemands& demands) const noexcept {
    if (!demands.cooperative && !residency_queried_) return true;
    if (!demands.groups) return false;
    const auto [x, y, z] = *demands.groups;
    const auto all_resident = [&, groups = static_cast<double>(x) * y * z](auto kernel) {
        std::uint32_t limit = 0;
        const ze_result_t result = api.zeKernelSuggestMaxCooperativeGroupCount(kernel, &limit);
        return result == ZE_RESULT_SUCCESS ? std::optional(groups <= limit) : std::nullopt;
    };
    return all_resident(handle_) == true ||
           (!demands.cooperative && all_resident(original_) == false);
}

ze_kernel_handle_t KernelState::choose(const Api& api, const LaunchDemands& demands) noexcept {
    const bool resident = demands.cooperative || residency_queried_;
    const bool takes_it =
        rebuilt() && !demands.original_only && !module_->data_exposed && sibling_fits() &&
        (!demands.mutable_flags || sibling_takes_changes(*demands.mutable_flags, resident)) &&
        sibling_keeps_residency(api, demands);
    return takes_it ? handle_ : ready_original();
}

void KernelState::count(ze_kernel_handle_t launched) noexcept {
    LaunchStatistics::Shape& shape = *shape_.load(std::memory_order_relaxed);
    (launched == handle_ ? shape.launches : shape.fallbacks)
        .fetch_add(1, std::memory_order_relaxed);
    if (total_local_argument_bytes_ > statistics_->max_local_argument_bytes) {
        statistics_->max_local_argument_bytes = total_local_argument_bytes_;
        update_direct();
    }
}

}  // namespace zeshim
