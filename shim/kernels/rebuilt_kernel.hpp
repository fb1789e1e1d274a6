#pragma once

#include <list>

#include "shim/kernels/rebuild.hpp"
#include "shim/kernels/recorded_state.hpp"

namespace zeshim {

// What a launch has, beside its kernel's state, that can send it to the original.
struct LaunchDemands {
    const ze_group_count_t* groups = nullptr;  // null if only the device will know them
    bool cooperative = false;
    bool brings_arguments = false;
    bool original_only = false;
    std::optional<std::uint32_t> mutable_flags;
    bool may_race = false;  // it can be timed, and will run only once

    bool is_plain() const { return !cooperative && !original_only && !mutable_flags; }
};

struct Choice {
    ze_kernel_handle_t kernel;
    Ran ran;
    bool is_repeatable = false;  // it holds for plain launches until the kernel's state changes
    const Rebuild* counted_by = nullptr;  // whose statistics it belongs to, if that has any
    const Trial* trial = nullptr;         // of the sibling that runs
    std::optional<log::RaceTime> turn;    // in the race of `counted_by`, which wants its time
};

// Logs, once for each kernel, why its launches run the original from now on.
void note_unused_rebuild(const ModuleState& module, const std::string& kernel,
                         const std::string& why, std::optional<std::uint32_t> error_code = {});

// The rebuilds behind one kernel handle, and the choice among them for each launch. The first
// search knows no launch. Groups that its build does not serve get a further one.
class RebuiltKernel {
public:
    RebuiltKernel(ModuleState& module, std::shared_ptr<engine::Search> search,
                  ze_kernel_handle_t original, ze_kernel_flags_t flags, RecordedState& state,
                  FastTarget& fast_target);
    RebuiltKernel(const RebuiltKernel&) = delete;
    RebuiltKernel& operator=(const RebuiltKernel&) = delete;
    ~RebuiltKernel();

    // False once it is certain that no launch will run it.
    bool may_run() const { return may_run_.load(std::memory_order_relaxed); }
    bool answers_queries() const { return answers_queries_; }
    // Whether the next launch may find a race going on.
    bool is_racing() const { return is_racing_.load(std::memory_order_relaxed); }
    // For state that cannot be brought to it.
    void retire() noexcept;
    // The application knows how many groups can be resident, and may rely on it in any launch.
    void note_residency_query() noexcept { residency_is_known_ = true; }
    // Another thread can make this false while a launch that chose the rebuild is under way.
    bool suits_fast_path() const {
        return may_run_ && !residency_is_known_ && exposures_checked_ == module_.exposures();
    }

    // These wait for the search, if rebuild.wait says so. The kernel that is chosen has the state.
    Choice choose(const Api& api, const LaunchDemands& demands) noexcept;
    void catch_up_original() noexcept;
    // Empty if the original is the one to ask.
    std::optional<GroupSize> suggest_group_size(const Api& api, GroupSize items) noexcept;
    // These two leave the original's answer unless the rebuild is ready.
    void answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept;
    void answer_residency(const Api& api, std::uint32_t& groups) noexcept;

private:
    struct Selection {
        Rebuild* build = nullptr;  // the best that takes the launch
        const Rebuild* searched_for = nullptr;
        bool is_settled = true;  // no search is under way or to come
    };

    // What a plain launch of this shape gets from now on.
    struct Settled {
        std::optional<std::uint64_t> group_items;
        std::uint64_t local_argument_bytes = 0;
        Choice choice;
    };

    Selection select(const LaunchShape& launch) noexcept;
    void search_for_group(const LaunchShape& launch, Selection& selection);
    // The build has its kernel. `is_launch` lets it start a further search.
    Selection make_ready_for(const LaunchShape& launch, bool is_launch = false) noexcept;
    const Rebuild* build_for_queries(std::uint64_t local_argument_bytes) noexcept;
    Choice choose_anew(const Api& api, const LaunchDemands& demands, LaunchShape launch) noexcept;
    std::optional<Race::Shape> race_shape(const LaunchDemands& demands,
                                          const LaunchShape& launch) const;
    bool give_state(const Api& api, ze_kernel_handle_t kernel,
                    const LaunchDemands& demands) noexcept;
    Choice choose_original(const Selection& selection, bool is_repeatable) noexcept;
    bool keeps_residency(const Api& api, const Rebuild::Pick& pick,
                         const LaunchDemands& demands) const noexcept;
    void check_exposures();
    void give_up(const std::string& why, std::optional<std::uint32_t> error_code);

    ModuleState& module_;
    ze_kernel_handle_t const original_;
    const ze_kernel_flags_t flags_;
    const bool answers_queries_;
    RecordedState& state_;
    FastTarget& fast_target_;
    std::atomic<bool> may_run_ = true;
    std::atomic<bool> residency_is_known_ = false;
    std::atomic<bool> is_racing_;
    std::atomic<std::uint32_t> exposures_checked_ = 0;

    // For all below, and for replaying. It is held while waiting for the search, as whoever else
    // wants it would wait for the same.
    InterruptibleLock lock_;
    std::list<Rebuild> rebuilds_;            // the first search's, then those for group sizes
    std::optional<bool> awaits_group_size_;  // kept, since finding out allocates
    std::uint32_t unserved_launches_ = 0;
    std::optional<Settled> settled_;
};

}  // namespace zeshim
