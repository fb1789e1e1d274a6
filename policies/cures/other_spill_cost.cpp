// The allocator's other way to choose what it spills, which spares values that loops use.
#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

constexpr std::array spill_cost_keys{
    config::Option{.key = "large_grf.other_spill_cost",
                   .description = "Also try the compiler's other way to choose what it spills",
                   .default_value = 1}};

class OtherSpillCost final : public FinalizerCure {
public:
    constexpr OtherSpillCost()
        : FinalizerCure({.name = "spillcost",
                         .full_name = "other_spill_cost",
                         .title = "other spill cost",
                         .switch_key = spill_cost_keys[0].key,
                         .keys = spill_cost_keys,
                         .rank = 14,
                         .turn = 30,
                         // -Xfinalizer would displace the application's own, and older compilers
                         // ignore it.
                         .variable = "IGC_VISAOptions=-newspillcost"}) {}

    // No build of a public kernel has ended a spill of more than four register files.
    void predict(const KernelCase& kernel, Recipe& first) const override {
        if (kernel.spill() > 4 * kernel.registers() * register_bytes(*kernel.device))
            first = first.with({this});
    }
};

}  // namespace

const Cure& other_spill_cost() {
    static constexpr OtherSpillCost cure;
    return cure;
}

}  // namespace zeshim::cures
