#pragma once

#include "shim/kernels/module_state.hpp"
#include "shim/kernels/statistics.hpp"

namespace zeshim {

// What one search has found for one kernel handle: perhaps a build, whose kernel is created by the
// first launch that it takes, and perhaps rivals of that build.
class Rebuild {
public:
    // A kernel's first search has no statistics: its launches count as the handle's own.
    Rebuild(ModuleState& module, std::shared_ptr<engine::Search> search,
            std::shared_ptr<LaunchStatistics> statistics = nullptr);
    Rebuild(const Rebuild&) = delete;
    Rebuild& operator=(const Rebuild&) = delete;

    const std::shared_ptr<LaunchStatistics>& statistics() const { return statistics_; }

    // Waits for the search, if rebuild.wait says so. False if it is not over.
    bool await() noexcept;
    // The rest is for a search that is over.
    const engine::Decision& decision() const { return *search_->decision(); }
    std::uint32_t group_items() const { return decision().kernel.launch_group_items; }
    const Trial* trial() const { return trial_; }
    bool takes(const LaunchShape& launch) const;

    ze_kernel_handle_t kernel() const { return chosen_.kernel.get(); }
    // Gives the reason if it cannot. A binary from the cache that is refused starts the search
    // again, and leaves no kernel.
    std::optional<engine::Failure> create_kernel(ze_kernel_flags_t flags);

    // The build for one launch.
    struct Pick {
        const Trial* trial = nullptr;  // these two are null for the original
        ze_kernel_handle_t kernel = nullptr;
        bool is_final = true;   // no race goes on
        bool is_rival = false;  // of the static choice or, once there is one, of the winner
        std::optional<log::RaceTime> turn;  // if the race wants its time
    };
    // For a launch that `kernel` takes. `shape` is empty if it cannot be timed.
    Pick pick(const LaunchShape& launch, const std::optional<Race::Shape>& shape,
              ze_kernel_flags_t flags) noexcept;
    // The launch did not run as it was picked.
    void forfeit(const log::RaceTime& turn) const noexcept;
    const std::shared_ptr<KernelRace>& race() const { return race_; }

private:
    // A share of the device's memory, counted against rebuild.max_memory_percent.
    struct GiveBack {
        std::uint64_t bytes;
        void operator()(Device* device) const { device->added_memory_bytes -= bytes; }
    };

    // It stays as long as the handle, even if it loses a race: launches of it may be under way.
    struct Loaded {
        Loaded() = default;
        Loaded(const Loaded&) = delete;
        Loaded& operator=(const Loaded&) = delete;
        ~Loaded();

        std::unique_ptr<Device, GiveBack> memory;
        ModuleState::Sibling sibling;
        Owned<ze_kernel_handle_t> kernel;
        bool has_failed = false;
    };

    // Throws DriverError.
    std::optional<Reason> load(const Trial& trial, ze_kernel_flags_t flags, Loaded& loaded);
    ze_kernel_handle_t rival_kernel(std::uint32_t contender, ze_kernel_flags_t flags);
    Pick pick_in_race(const LaunchShape& launch, const std::optional<Race::Shape>& shape,
                      ze_kernel_flags_t flags);

    ModuleState& module_;
    std::shared_ptr<engine::Search> search_;
    const std::shared_ptr<LaunchStatistics> statistics_;
    const Trial* trial_ = nullptr;  // in the search's decision
    Loaded chosen_;
    std::shared_ptr<KernelRace> race_;
    std::map<std::uint32_t, Loaded> rivals_;  // by their number in the race
};

}  // namespace zeshim
