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
    std::string_view switch_key;           // the key that turns the cure on
    std::span<const config::Option> keys;  // the cure's own configuration keys
    int rank = 0;                          // order in a label and in the self-test
    int turn = 0;                          // order in a search
    Sets sets = Sets::nothing;
    bool needs_group_size = false;
    // A search adds no other cure to this one, since every other recipe has its effect too.
    bool stands_alone = false;
    // The share of the spill cost that the cure must remove to be worth its drawbacks.
    double least_gain = 0;
    std::string_view variable;  // "NAME=VALUE" for the compiler's environment, or empty
    // How users get the cure's effect without zeshim, if one way works in every language.
    std::string_view without_zeshim;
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
    // Completes a step that a label names, or says why the kernel cannot have that step.
    virtual std::variant<Step, Reason> step_for(const KernelCase& /*kernel*/,
                                                std::uint32_t amount) const {
        return Step{this, amount};
    }
    // Throws FormatError if the step cannot be applied.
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
    // Says why this cure proposed nothing, to explain a kernel for which nothing was tried.
    virtual std::optional<Reason> why_unused(const KernelCase& /*kernel*/) const {
        return std::nullopt;
    }
    // Says what kept this cure from helping a kernel that still spills after the other cures.
    virtual std::optional<std::string> remark(const KernelCase& /*kernel*/) const {
        return std::nullopt;
    }

    // Returns the self-test's step for a kernel with these figures, or why no step is needed.
    virtual std::variant<Step, std::string> self_test(const Figures& /*own*/,
                                                      const DeviceInfo& /*device*/) const {
        return Step{this};
    }

protected:
    constexpr explicit Cure(const CureTraits& traits) : CureTraits(traits) {}
    ~Cure() = default;  // not virtual, so that a cure is never destroyed
};

// Returns the cures in order of rank.
std::vector<const Cure*> all_cures();

// A cure that sets a variable for the compiler's finalizer, which schedules instructions and
// allocates registers once the arithmetic is settled. Such a cure changes no result, and works at
// any register size.
class FinalizerCure : public Cure {
public:
    std::vector<Recipe> propose(const KernelCase& kernel, const Recipe& base) const override;
    void apply(const Step& step, const Program& program, Candidate& candidate) const override;

protected:
    using Cure::Cure;
    ~FinalizerCure() = default;
};

}  // namespace zeshim
