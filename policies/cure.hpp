#pragma once

#include <span>
#include <variant>

#include "policies/candidate.hpp"
#include "policies/config/options.hpp"

namespace zeshim {

struct CureTraits {
    std::string_view name;                 // in a recipe's label
    std::string_view full_name;            // in a race's record
    std::string_view title;                // in the self-test
    std::string_view switch_key;           // the key that turns it on
    std::span<const config::Option> keys;  // that it adds to the configuration
    int rank = 0;                          // its place in a label and in the self-test
    int turn = 0;                          // its place in a search
    Sets sets = Sets::nothing;
    bool needs_group_size = false;
    bool stands_alone = false;  // every other recipe does what it does, and more
    double least_gain = 0;  // the share of the spill cost that it must remove, for what it gives up
    std::string_view variable;        // "NAME=VALUE", if it acts through the compiler's environment
    std::string_view without_zeshim;  // how users get its effect, if that holds in any language
};

// One way to make a kernel spill less. Each file policies/cures/NAME.cpp defines one, as
// `const Cure& cures::NAME()`, and the build lists them.
class Cure : public CureTraits {
public:
    // By default a cure needs large_grf.enabled and its own first key.
    virtual bool is_enabled(const Settings& settings) const;

    // Adds a step to a search's first recipe, if the original's figures show that the steps so far
    // will not be enough.
    virtual void predict(const KernelCase& /*kernel*/, Recipe& /*first*/) const {}
    // Returns the recipes that are worth a try once `base` has left a spill, the likeliest first.
    virtual std::vector<Recipe> propose(const KernelCase& kernel, const Recipe& base) const = 0;
    // Completes a step that a label has named, or says why the kernel cannot have it.
    virtual std::variant<Step, Reason> step_for(const KernelCase& /*kernel*/,
                                                std::uint32_t amount) const {
        return Step{this, amount};
    }
    // Throws FormatError if it cannot be done.
    virtual void apply(const Step& step, const Program& program, Candidate& candidate) const = 0;

    // Returns false if the kernel has nothing for this cure to work on.
    virtual bool could_help(const KernelCase& /*kernel*/) const { return true; }
    // Says why a build shows that the step did not take, and never will.
    virtual std::optional<Reason> why_futile(const Step& /*step*/, const KernelCase& /*kernel*/,
                                             const Figures& /*built*/) const {
        return std::nullopt;
    }
    // Narrows the launches that a build can take, beyond what its figures show.
    virtual void limit(const Step& /*step*/, LaunchLimits& /*limits*/) const {}
    // Says why it proposed nothing, where that explains a kernel for which no cure did.
    virtual std::optional<Reason> why_unused(const KernelCase& /*kernel*/) const {
        return std::nullopt;
    }
    // Says what kept it from helping a kernel that still spills after the other cures.
    virtual std::optional<std::string> remark(const KernelCase& /*kernel*/) const {
        return std::nullopt;
    }

    // Returns the self-test's step for a kernel with these figures, or why it needs none.
    virtual std::variant<Step, std::string> self_test(const Figures& /*own*/,
                                                      const DeviceInfo& /*device*/) const {
        return Step{this};
    }

protected:
    constexpr explicit Cure(const CureTraits& traits) : CureTraits(traits) {}
    ~Cure() = default;  // not virtual, so that a cure is never destroyed
};

// Returns them by rank.
std::vector<const Cure*> all_cures();

// A variable for the compiler's finalizer, which schedules instructions and allocates registers
// once the arithmetic is settled. So it changes no result, and works at any register size.
class FinalizerCure : public Cure {
public:
    std::vector<Recipe> propose(const KernelCase& kernel, const Recipe& base) const override;
    void apply(const Step& step, const Program& program, Candidate& candidate) const override;

protected:
    using Cure::Cure;
    ~FinalizerCure() = default;
};

}  // namespace zeshim
