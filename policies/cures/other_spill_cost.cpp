// The allocator's other way to choose what it spills, which spares values that loops use.
#include "policies/finalizer_cure.hpp"

namespace zeshim::cures {
namespace {

class OtherSpillCost final : public FinalizerCure {
public:
    // -Xfinalizer would displace the application's own, and older compilers ignore it.
    constexpr OtherSpillCost()
        : FinalizerCure({.name = "spillcost", .rank = 14}, "IGC_VISAOptions=-newspillcost") {}

    bool is_enabled(const Settings& settings) const override {
        return settings.large_grf.enabled && settings.large_grf.other_spill_cost;
    }
};

}  // namespace

const Cure& other_spill_cost() {
    static constexpr OtherSpillCost cure;
    return cure;
}

}  // namespace zeshim::cures
