#pragma once

#include "formats/log/records.hpp"
#include "policies/choice/case.hpp"
#include "policies/choice/launch_size.hpp"

namespace zeshim::engine {

// The build for one launch of a kernel whose best build depends on the launch's size.
struct SizeChoice {
    const Trial* build = nullptr;  // null for the original
    // The group counts that get this build from now on, at this group size. The field is empty
    // while a race goes on.
    std::optional<GroupRange> holds_for;
    bool is_raced = false;  // not the static choice during a race, or not the winner after it
    std::optional<log::RaceTime> to_time;
};

// The builds that rebuild.use names for launches of several sizes.
class SizeRule {
public:
    // The kernel's search must be over, and `kernel` must outlive this object.
    explicit SizeRule(const KernelCase& kernel);

    // Returns false if the kernel has one recipe for all sizes, or none.
    bool applies() const { return builds_.size() > 1; }
    SizeChoice choose(const LaunchShape& launch, const LaunchSize& size) const;

private:
    struct Entry {
        std::uint64_t from_items = 0;
        const Trial* build = nullptr;
    };

    const KernelCase* kernel_;
    std::vector<Entry> builds_;
};

}  // namespace zeshim::engine
