#pragma once

#include <memory>
#include <optional>

#include "base/handle_map.hpp"
#include "shim/kernels/rebuilt_kernel.hpp"

namespace zeshim {

// One kernel handle of the application's, which is always the original's. As in the driver, setters
// on one kernel must not run at the same time as each other or as its launches.
//
// A launch takes the general path, and leaves its choice for the fast one. A setter that could
// change that choice takes it away again.
class alignas(64) KernelState {
public:
    KernelState(std::shared_ptr<ModuleState> module, ze_kernel_handle_t original,
                const engine::Decision& decision, std::string kernel_id,
                std::uint32_t argument_count);

    // Before the application has the handle.
    void expect_rebuild(std::shared_ptr<engine::Search> search, ze_kernel_flags_t flags);

    ze_kernel_handle_t original() const { return original_; }
    bool timed() const { return timed_; }
    bool traced() const { return traced_; }
    bool is_racing() const { return rebuild_ && rebuild_->is_racing(); }
    // The label of the build that runs.
    std::string build_of(const Choice& launch) const {
        return launch.trial ? launch.trial->recipe.label() : own_build_;
    }
    Device& device() const { return module_->device; }
    ModuleState& module() const { return *module_; }
    const std::shared_ptr<LaunchStatistics>& statistics() const { return statistics_; }
    const std::shared_ptr<LaunchStatistics>& statistics_for(const Choice& launch) const {
        const bool has_own = launch.counted_by && launch.counted_by->statistics();
        return has_own ? launch.counted_by->statistics() : statistics_;
    }

    // Looked up at the first call. Null if the SPIR-V, the native binary and the driver all cannot
    // tell.
    const Signature* signature() noexcept {
        if (!signature_is_sought_) [[unlikely]] {
            seek_signature();
        }
        return signature_ ? &*signature_ : nullptr;
    }

    // Whether launches may run a rebuild, for which all state is then recorded.
    bool may_run_rebuild() const { return rebuild_ && rebuild_->may_run(); }
    void retire_rebuild() noexcept;

    // These call the original's setter, and give its result.
    ze_result_t set_group_size(const Api& api, GroupSize size) noexcept;
    ze_result_t set_argument(const Api& api, std::uint32_t index, std::size_t size,
                             const void* value) noexcept;
    // For the other setters, once the original has taken the value.
    RecordedState& state_to_change() noexcept {
        if (may_run_rebuild()) leave_fast_path();
        return state_;
    }
    // For state that the driver has set by itself, in a launch with arguments.
    void note_launch_state(GroupSize size, void** arguments) noexcept;

    // Empty if the original is the one to ask.
    std::optional<GroupSize> suggest_group_size(const Api& api, GroupSize items) noexcept;
    // These two are given the original's answer, and may put the rebuild's in its place.
    void answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept;
    void answer_residency(const Api& api, std::uint32_t& groups) noexcept;

    // The general path.
    Choice choose(const Api& api, const LaunchDemands& demands) noexcept {
        return rebuild_ ? rebuild_->choose(api, demands)
                        : Choice{original_, original_counts_as_, true};
    }
    void count(const Choice& launched) noexcept;
    void count_emulated() { statistics_->emulated.fetch_add(1, std::memory_order_relaxed); }
    // The original, with all that a launch on the rebuild has set.
    ze_kernel_handle_t complete_original() noexcept {
        if (rebuild_) rebuild_->catch_up_original();
        return original_;
    }

    // The fast path.
    ze_kernel_handle_t fast_target() const { return fast_target_.load(std::memory_order_acquire); }
    // For a launch with arguments that changes only values, which the caller is to give to the
    // target. Null for any other.
    ze_kernel_handle_t fast_target(const GroupSize& size, void* const* arguments) noexcept {
        ze_kernel_handle_t target = fast_target();
        const bool repeats =
            target && signature_ && state_.group_size.value == size &&
            !state_.group_size_is_in_doubt &&
            (!has_local_arguments_ || state_.has_local_sizes(*signature_, arguments)) &&
            (!may_run_rebuild() || state_.set_values(*signature_, arguments));
        return repeats ? target : nullptr;
    }
    void leave_fast_path() noexcept { fast_target_.store(nullptr, std::memory_order_relaxed); }
    void count_fast() {
        fast_counter_.load(std::memory_order_relaxed)->fetch_add(1, std::memory_order_relaxed);
    }

    // Held by setters, by the queries that replay state, which any thread may make at any time, and
    // by a launch with arguments, which sets the state and launches in one step.
    RecursiveLock state_lock;
    // A setter's hold on that lock. Nothing is replayed for a kernel without a rebuild.
    std::unique_lock<RecursiveLock> lock_for_setter() noexcept {
        return may_run_rebuild() ? std::unique_lock(state_lock) : std::unique_lock<RecursiveLock>();
    }

private:
    void note_group_size(GroupSize size) noexcept;
    void note_local_argument(std::uint32_t index, std::size_t size) noexcept;
    bool is_local_argument(std::uint32_t index, std::size_t size, const void* value) noexcept;
    std::optional<Signature> signature_from_driver() const;
    void seek_signature() noexcept;

    FastTarget fast_target_ = nullptr;
    std::atomic<std::atomic<std::uint64_t>*> fast_counter_ = nullptr;

    ze_kernel_handle_t const original_;
    const bool traced_;
    const bool timed_;
    const Ran original_counts_as_;  // in a module that is swapped whole, it is the rebuild
    bool signature_is_sought_ = false;
    bool has_local_arguments_ = false;
    std::optional<Signature> signature_;
    RecordedState state_;

    const std::string own_build_;
    const std::shared_ptr<LaunchStatistics> statistics_;
    LaunchStatistics::Shape* shape_;
    const std::shared_ptr<ModuleState> module_;
    std::unique_ptr<RebuiltKernel> rebuild_;
};

// Enough buckets that 100,000 kernels are found as quickly as ten.
constinit inline HandleMap<KernelState, 18> kernels;

// For a setter whose effect cannot be replayed: from now on the kernel's launches run the original.
void keep_to_original(ze_kernel_handle_t kernel, const char* why) noexcept;

}  // namespace zeshim
