#pragma once

#include "shim/kernels/statistics.hpp"
#include "shim/modules/module_state.hpp"

namespace zeshim {

// What one search has found for one kernel handle: perhaps a build, whose kernel is created by the
// first launch that it takes.
class Rebuild {
public:
    // A kernel's first search has no statistics: its launches count as the handle's own.
    Rebuild(ModuleState& module, std::shared_ptr<engine::Search> search,
            std::shared_ptr<LaunchStatistics> statistics = nullptr);
    Rebuild(const Rebuild&) = delete;
    Rebuild& operator=(const Rebuild&) = delete;
    ~Rebuild();

    const std::shared_ptr<LaunchStatistics>& statistics() const { return statistics_; }

    // Waits for the search, if rebuild.wait says so. False if it is not over.
    bool await() noexcept;
    // The rest is for a search that is over.
    const engine::Decision& decision() const { return *search_->decision(); }
    std::uint32_t group_items() const { return decision().kernel.launch_group_items; }
    const Trial* trial() const { return trial_; }
    bool takes(const LaunchShape& launch) const;

    ze_kernel_handle_t kernel() const { return kernel_.get(); }
    // Gives the reason if it cannot. A binary from the cache that is refused starts the search
    // again, and leaves no kernel.
    std::optional<engine::Failure> create_kernel(ze_kernel_flags_t flags);

private:
    // A share of the device's memory, counted against rebuild.max_memory_percent.
    struct GiveBack {
        std::uint64_t bytes;
        void operator()(Device* device) const { device->added_memory_bytes -= bytes; }
    };

    ModuleState& module_;
    std::shared_ptr<engine::Search> search_;
    const std::shared_ptr<LaunchStatistics> statistics_;
    const Trial* trial_ = nullptr;  // in the search's decision
    std::unique_ptr<Device, GiveBack> memory_;
    ModuleState::Sibling sibling_;
    Owned<ze_kernel_handle_t> kernel_;
};

}  // namespace zeshim
