#pragma once

#include <memory>
#include <optional>

#include "base/handle_map.hpp"
#include "shim/kernels/loaded_builds.hpp"
#include "shim/kernels/recorded_state.hpp"
#include "shim/kernels/statistics.hpp"
#include "shim/kernels/timing_prospect.hpp"

namespace zeshim {

// The properties of a launch, beside its kernel's state, that bear on which build runs it.
struct LaunchDemands {
    const ze_group_count_t* groups = nullptr;  // null if only the device will know the group count
    bool cooperative = false;
    bool brings_arguments = false;
    bool original_only = false;
    std::optional<std::uint32_t> mutable_flags;
    TimingProspect prospect = TimingProspect::untimed;  // set only for a kernel that may race

    bool is_plain() const { return !cooperative && !original_only && !mutable_flags; }
};

inline std::uint32_t total_groups(const ze_group_count_t& groups) {
    return zeshim::total_groups(groups.groupCountX, groups.groupCountY, groups.groupCountZ);
}

// The build that one launch runs.
struct Choice {
    ze_kernel_handle_t kernel;
    Ran ran;
    bool is_repeatable = false;  // holds for plain launches until the kernel's state changes
    const engine::Search* search = nullptr;  // the search whose record counts the launch
    const Trial* build = nullptr;            // null for the original
    std::optional<log::RaceTime> turn;       // set if the search's race wants the launch's time
    std::optional<GroupRange> sizes;         // where the choice holds, if it depends on the size

    // Tells the race that it gets no time, because the launch did not run as it was chosen.
    void forfeit_turn() noexcept;
};

// The shim's state for one of the application's kernel handles, which is always a handle of the
// original. As in the driver, setters on one kernel must not run at the same time as each other or
// as the kernel's launches.
//
// A launch on the general path asks the engine's Kernel for a build, and leaves that choice for the
// fast path. A setter that could change the choice closes the fast path again.
class alignas(64) KernelHandle {
public:
    KernelHandle(std::shared_ptr<ModuleHandle> module, ze_kernel_handle_t original,
                 const engine::Decision& decision, std::string kernel_id,
                 std::uint32_t argument_count);
    ~KernelHandle();

    // Must be called before the application gets the handle. `kernel` must already have counted
    // this handle.
    void attach(std::shared_ptr<engine::Kernel> kernel, ze_kernel_flags_t flags);

    ze_kernel_handle_t original() const { return original_; }
    bool timed() const { return timed_; }
    bool traced() const { return traced_; }
    bool is_racing() const { return may_run_rebuild() && kernel_->may_be_racing(); }
    // Returns the label of the build that the launch runs.
    std::string build_of(const Choice& launch) const {
        return launch.build ? launch.build->recipe.label() : own_build_;
    }
    Device& device() const { return module_->device; }
    ModuleHandle& module() const { return *module_; }
    const std::shared_ptr<LaunchStatistics>& statistics() const { return statistics_; }
    const std::shared_ptr<LaunchStatistics>& statistics_for(const Choice& launch) const;

    // Looks the signature up at the first call. Returns null if neither the SPIR-V, the native
    // binary nor the driver can tell it.
    const Signature* signature() noexcept {
        if (!signature_is_sought_) [[unlikely]] {
            seek_signature();
        }
        return signature_ ? &*signature_ : nullptr;
    }

    // Returns whether launches may run a rebuild. While they may, all state is recorded for it.
    bool may_run_rebuild() const { return may_run_rebuild_.load(std::memory_order_relaxed); }
    // Makes all later launches run the original.
    void retire_rebuild() noexcept;
    // Retires the rebuild, and logs a note that says why.
    void give_up_rebuild(const engine::Failure& why);
    void warn(const char* reason, std::string detail,
              std::optional<std::uint32_t> error_code) const;

    // These two call the driver's setter, record the value, and return the driver's result.
    ze_result_t set_group_size(const Api& api, GroupSize size) noexcept;
    ze_result_t set_argument(const Api& api, std::uint32_t index, std::size_t size,
                             const void* value) noexcept;
    // Returns the state in which another setter records its value, once the original has taken it.
    RecordedState& state_to_change() noexcept {
        if (may_run_rebuild()) leave_fast_path();
        return state_;
    }
    // Records the state that the driver has set by itself, in a launch with arguments.
    void note_launch_state(GroupSize size, void** arguments) noexcept;

    // Returns the rebuild's suggestion, or nothing if the caller is to ask the original.
    std::optional<GroupSize> suggest_group_size(const Api& api, GroupSize items) noexcept;
    // These two are given the original's answer, and may replace it with the rebuild's answer.
    void answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept;
    void answer_residency(const Api& api, std::uint32_t& groups) noexcept;

    // The next functions make up the general path. `choose` waits for the search, if rebuild.wait
    // says so, and gives the recorded state to the kernel that it chooses.
    Choice choose(const Api& api, const LaunchDemands& demands) noexcept;
    void count(const Choice& launched, const ze_group_count_t* groups = nullptr) noexcept;
    void count_emulated() { statistics_->emulated.fetch_add(1, std::memory_order_relaxed); }
    // Returns the original, after giving it every value that has so far reached only a rebuild.
    ze_kernel_handle_t complete_original() noexcept;

    // A launch can wait for minutes, where the application expects microseconds. So a launch pins
    // the handle, and a thread that destroys the kernel waits until the launch is appended.
    struct Unpin {
        void operator()(KernelHandle* handle) const { --handle->pins_; }
    };
    using Pin = std::unique_ptr<KernelHandle, Unpin>;
    Pin pin() noexcept { return Pin(may_run_rebuild() && ++pins_ != 0 ? this : nullptr); }
    void wait_for_launches() noexcept;

    // Returns the kernel that the fast path launches, or null while that path is closed.
    ze_kernel_handle_t fast_target() const { return fast_target_.load(std::memory_order_acquire); }
    // Returns that kernel only if the choice holds for a launch of this many groups.
    ze_kernel_handle_t fast_target(const ze_group_count_t* groups) const {
        ze_kernel_handle_t target = fast_target();
        if (!groups) return nullptr;
        const std::uint64_t count =
            std::uint64_t{groups->groupCountX} * groups->groupCountY * groups->groupCountZ;
        return fast_sizes_.load(std::memory_order_relaxed).contains(count) ? target : nullptr;
    }

    // Returns that kernel only if this launch with arguments changes nothing but values. The caller
    // must give those values to the kernel.
    ze_kernel_handle_t fast_target(const ze_group_count_t* groups, const GroupSize& size,
                                   void* const* arguments) noexcept {
        ze_kernel_handle_t target = fast_target(groups);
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

    // Setters hold this lock. So do the queries that replay state, which any thread may make at any
    // time, and a launch with arguments, which sets the state and launches in one step.
    RecursiveLock state_lock;
    // Takes `state_lock`, except for a kernel without a rebuild, whose state is never replayed.
    std::unique_lock<RecursiveLock> lock_for_setter() noexcept {
        return may_run_rebuild() ? std::unique_lock(state_lock) : std::unique_lock<RecursiveLock>();
    }

private:
    // The choice that a plain launch of this shape gets from now on.
    struct CachedChoice {
        std::optional<std::uint64_t> group_items;
        std::uint64_t local_argument_bytes = 0;
        Choice choice;
    };

    // A build that is loaded. A null `kernel` stands for the original.
    struct Ready : engine::Kernel::Answer {
        ze_kernel_handle_t kernel = nullptr;
    };

    enum class Asker : bool { query, launch };

    // These functions are defined in build_choice.cpp.
    Ready ready_for(const LaunchShape& launch, Asker asker) noexcept;
    Choice choose_anew(const Api& api, const LaunchDemands& demands, LaunchShape launch) noexcept;
    std::optional<Race::Launch> race_launch(const LaunchDemands& demands, const LaunchShape& launch,
                                            const KernelCase& kernel, const LaunchSize& size) const;
    void choose_by_size(Choice& choice, const LaunchDemands& demands, const LaunchShape& launch);
    Choice choose_original(const engine::Search* search, bool is_repeatable) noexcept;
    bool give_state(const Api& api, ze_kernel_handle_t kernel,
                    const LaunchDemands& demands) noexcept;
    bool keeps_residency(const Api& api, const Choice& choice,
                         const LaunchDemands& demands) const noexcept;
    bool answers_queries() const;
    // Another thread can make this false while a launch that chose a rebuild is under way.
    bool suits_fast_path() const {
        return may_run_rebuild_ && !residency_is_known_ &&
               exposures_checked_ == module_->exposures();
    }

    void note_group_size(GroupSize size) noexcept;
    bool is_first_sized_target(ze_kernel_handle_t target) noexcept;
    void note_local_argument(std::uint32_t index, std::size_t size) noexcept;
    bool is_local_argument(std::uint32_t index, std::size_t size, const void* value) noexcept;
    std::optional<Signature> signature_from_driver() const;
    void seek_signature() noexcept;

    FastTarget fast_target_ = nullptr;
    std::atomic<std::atomic<std::uint64_t>*> fast_counter_ = nullptr;
    std::atomic<GroupRange> fast_sizes_ = GroupRange{};

    ze_kernel_handle_t const original_;
    const bool traced_;
    const bool timed_;
    const Ran original_counts_as_;  // in a rescued module, the original counts as a rebuild
    bool signature_is_sought_ = false;
    bool has_local_arguments_ = false;
    std::optional<Signature> signature_;
    RecordedState state_;

    const std::string own_build_;
    const std::shared_ptr<LaunchStatistics> statistics_;
    LaunchStatistics::Shape* shape_;
    const std::shared_ptr<ModuleHandle> module_;

    std::shared_ptr<engine::Kernel> kernel_;  // null if the kernel needed no search
    ze_kernel_flags_t flags_ = 0;
    std::atomic<bool> may_run_rebuild_ = false;
    // The application knows how many groups can be resident, and may rely on it in any launch.
    std::atomic<bool> residency_is_known_ = false;
    std::atomic<std::uint32_t> exposures_checked_ = 0;
    std::atomic<std::uint32_t> pins_ = 0;
    // This is the first build that was settled on for a launch size.
    std::atomic<ze_kernel_handle_t> sized_target_ = nullptr;

    // This lock guards the members below, and the replaying of state. It is held while waiting for
    // a search, since any other thread that wants the lock would wait for the same search.
    InterruptibleLock choice_lock_;
    LoadedBuilds loaded_;
    std::optional<CachedChoice> cached_;
    // The index is a further search's number. An entry is set before any choice names its search.
    std::array<std::shared_ptr<LaunchStatistics>, engine::Kernel::max_searches> further_statistics_;
};

// The map has enough buckets to find one of 100,000 kernels as quickly as one of ten.
constinit inline HandleMap<KernelHandle, 18> kernels;

// Makes the kernel's later launches run the original, after a setter that cannot be replayed.
void keep_to_original(ze_kernel_handle_t kernel, const char* why) noexcept;

}  // namespace zeshim
