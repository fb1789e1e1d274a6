#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/handle_map.hpp"
#include "formats/signature.hpp"
#include "shim/driver/devices.hpp"
#include "shim/launch/deferred_arguments.hpp"
#include "shim/launch/statistics.hpp"

namespace zeshim {

class ModuleState;
struct Decision;
struct Sibling;

// Above zero while something outside a kernel's own state may change its launches.
constinit inline std::atomic<std::uint32_t> launch_alerts = 0;

// What a launch has that can send it to the original kernel.
struct LaunchDemands {
    const ze_group_count_t* groups = nullptr;  // null if only the device will know them
    bool cooperative = false;
    std::optional<std::uint32_t> mutable_flags;
    bool original_only = false;
};

// One kernel handle of the application's. If the kernel was rebuilt, the handle is the sibling's,
// and the original is kept in the same state. As in the driver, setters on one kernel must not run
// at the same time as each other or as its launches.
class alignas(64) KernelState {
public:
    // `handle` equals `original` unless a sibling's kernel is handed out.
    KernelState(std::shared_ptr<ModuleState> module, const Decision& decision,
                const log::Kernel& record, ze_kernel_handle_t handle, ze_kernel_handle_t original);
    ~KernelState();

    // Once the application has been given the sibling's kernel in its place.
    void own_original() noexcept { reserve_ = own(original_, api_.zeKernelDestroy); }

    void note_raw_handles() const noexcept;
    void forget_raw_handles() const noexcept;

    ze_kernel_handle_t handle() const { return handle_; }
    ze_kernel_handle_t original() const { return original_; }
    // The original, with all of the state that a launch needs.
    ze_kernel_handle_t ready_original() noexcept {
        deferred_.deliver(api_, original_);
        return original_;
    }
    bool rebuilt() const { return handle_ != original_; }
    const Figures& rebuilt_figures() const { return rebuilt_figures_; }
    std::optional<std::uint32_t> original_registers() const { return original_figures_.registers; }
    bool timed() const { return timed_; }
    const Api& api() const { return api_; }
    Device& device() const { return device_; }
    ModuleState& module() const { return *module_; }
    const std::shared_ptr<LaunchStatistics>& statistics() const { return statistics_; }

    // The application's result is the original's. A sibling that cannot follow is retired.
    template <typename Setter>
    ze_result_t set_on_both(Setter set) {
        const ze_result_t result = set(ready_original());
        if (rebuilt() && result == ZE_RESULT_SUCCESS && set(handle_) != ZE_RESULT_SUCCESS) retire();
        return result;
    }
    void retire() noexcept;
    // The application knows how many groups can be resident, and may rely on it in any launch.
    void note_residency_query() noexcept;
    bool sibling_has_local_room() const noexcept;

    ze_result_t set_group_size(const Api& api, GroupSize size) noexcept;
    ze_result_t set_argument(const Api& api, std::uint32_t index, std::size_t size,
                             const void* value) noexcept;
    // For state that the driver has set by itself, in a launch with arguments.
    void note_launch_state(GroupSize size, void** arguments) noexcept {
        note_group_size(size);
        if (!signature_sought_ || has_local_arguments_) note_local_arguments(arguments);
    }

    // Looked up at the first call. Null if the SPIR-V, the native binary and the driver all cannot
    // tell.
    const Signature* signature() noexcept {
        if (!signature_sought_) [[unlikely]] {
            seek_signature(true);
        }
        return signature_ ? &*signature_ : nullptr;
    }

    // Whether a plain launch needs nothing but the driver's call on `handle` and `count_direct`.
    bool direct() const {
        return direct_.load(std::memory_order_relaxed) &&
               launch_alerts.load(std::memory_order_relaxed) == 0;
    }
    void count_direct() {
        shape_.load(std::memory_order_relaxed)->launches.fetch_add(1, std::memory_order_relaxed);
    }

    void count_emulated() { statistics_->emulated.fetch_add(1, std::memory_order_relaxed); }

    // Whether a launch with these arguments is `direct` and changes only values. If so the caller
    // gives them to `handle` alone. Needs a signature.
    [[gnu::always_inline]] bool take_repeat(GroupSize size, void** arguments) noexcept {
        return size == group_size_ && direct() &&
               (!has_local_arguments_ || has_local_sizes(arguments)) &&
               (!rebuilt() || deferred_.keep(arguments));
    }
    void allow_repeats(LaunchPath path) noexcept {
        if (!repeatable_) return;
        repeat_path = path;
        passes_through_ = path == LaunchPath::native && !rebuilt() && !has_local_arguments_;
    }
    // Where to count a launch with arguments that needs only the driver's own call, and no lock.
    [[gnu::always_inline]] LaunchStatistics::Shape* shape_if_passed_through(
        const GroupSize& size) const noexcept {
        if (!passes_through_.load(std::memory_order_relaxed) || !direct()) return nullptr;
        LaunchStatistics::Shape* shape = shape_.load(std::memory_order_acquire);
        return shape->size == size ? shape : nullptr;
    }

    ze_kernel_handle_t choose(const Api& api, const LaunchDemands& demands) noexcept;
    void count(ze_kernel_handle_t launched) noexcept;

    // Makes setting the state and launching one step, for launches with arguments.
    Lock launch_lock;
    LaunchPath repeat_path = LaunchPath::undecided;  // under launch_lock

private:
    void note_group_size(GroupSize size) noexcept {
        if (size != group_size_) change_group_size(size);
    }
    void change_group_size(GroupSize size) noexcept;
    bool has_local_sizes(void** arguments) const noexcept;
    void note_local_arguments(void** arguments) noexcept;
    void note_local_argument(std::uint32_t index, std::size_t size) noexcept;
    std::optional<Signature> signature_from_driver() const;
    void seek_signature(bool may_wait) noexcept;
    const Signature* signature_for_sizes() noexcept;
    bool is_local_argument(std::uint32_t index, std::size_t size) noexcept;
    bool sibling_fits() const noexcept;
    bool sibling_takes_changes(std::uint32_t mutable_flags, bool resident) const noexcept;
    bool sibling_keeps_residency(const Api& api, const LaunchDemands& demands) const noexcept;
    void update_direct() noexcept;

    std::atomic<bool> direct_ = false;
    std::atomic<bool> passes_through_ = false;
    std::atomic<LaunchStatistics::Shape*> shape_ = nullptr;
    ze_kernel_handle_t handle_;
    ze_kernel_handle_t original_;
    GroupSize group_size_;
    bool timed_;
    bool signature_sought_ = false;
    bool has_local_arguments_ = false;
    bool repeatable_ = false;
    const Api& api_;
    Device& device_;
    std::optional<Signature> signature_;
    DeferredArguments deferred_;

    std::uint32_t argument_count_;
    std::vector<std::uint32_t> local_argument_bytes_;  // by index; empty until one is set
    std::uint32_t total_local_argument_bytes_ = 0;

    Figures original_figures_;
    Figures rebuilt_figures_;
    std::uint32_t sibling_group_limit_ = 0;
    bool sibling_has_group_size_ = false;
    bool retired_ = false;
    std::atomic<bool> residency_queried_ = false;

    std::shared_ptr<LaunchStatistics> statistics_;
    std::shared_ptr<ModuleState> module_;
    std::shared_ptr<Sibling> sibling_;
    Owned<ze_kernel_handle_t> reserve_;
};

// Enough buckets that 100,000 kernels are found as quickly as ten.
constinit inline HandleMap<KernelState, 18> kernels;

}  // namespace zeshim
