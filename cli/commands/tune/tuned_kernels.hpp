// What the races have shown of each kernel that a rule can address.
#pragma once

#include "analysis/job.hpp"
#include "policies/config/config.hpp"

namespace zeshim::cli {

struct KernelKey {
    std::string name;
    std::string device;  // the device's family, or its name if the family is unknown
    std::string module;  // only where several modules have a kernel of this name

    // Returns the line of TOML that matches this kernel alone.
    std::string match() const;
    auto operator<=>(const KernelKey&) const = default;
};

struct TunedKernel {
    KernelKey key;
    const KernelRow* row = nullptr;  // the kernel's row with the most device time
    std::vector<log::Race> races;    // one for each size class, the smallest launches first
    log::Launches launches;
    std::uint32_t max_group_size = 0;  // the largest seen, or the configured size if that is larger

    // Returns the value for rebuild.use, which is empty unless a build has won a race or all
    // launches fit the device.
    std::string builds() const;
    bool needs_group_size() const;
};

// Returns the launched kernels that spilled, were rebuilt or raced. The kernel with the most device
// time comes first.
std::vector<TunedKernel> tuned_kernels(const Job& job, const Config& config);

}  // namespace zeshim::cli
