#pragma once

#include <span>

#include "base/hash.hpp"
#include "policies/candidate.hpp"

namespace zeshim {

// One way to make a kernel spill less. Each file policies/cures/NAME.cpp defines one, as
// `const Cure& cures::NAME()`, and the build lists them.
class Cure {
public:
    std::string_view name;  // in recipes, and so in the cache
    int rank;               // the lowest proposes first
    bool builds_alone;      // its build holds one kernel only
    bool needs_group_size;
    bool tunes_finalizer = false;
    double least_gain;  // the share of the spill cost that it must remove, for what it gives up

    virtual bool is_enabled(const Settings& settings) const = 0;
    // Adds to the recipes of the cures before it, mildest first.
    virtual void propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const = 0;
    // Throws FormatError if it cannot be done.
    virtual void apply(const Step& step, const Program& program, Candidate& candidate) const = 0;
    virtual std::string label(const Step& step) const = 0;
    // The settings that change what it proposes.
    virtual void add_to_key(const Settings& settings, Hash& key) const = 0;

    // "NAME=VALUE", for one that acts through the compiler's environment.
    virtual std::string_view variable() const { return {}; }
    // Why a build shows that the step did not take, and never will.
    virtual std::optional<Reason> why_futile(const Step& /*step*/, const KernelCase& /*kernel*/,
                                             const Figures& /*built*/) const {
        return std::nullopt;
    }
    // Narrows the launches that a build can take, beyond what its figures show.
    virtual void limit(const Step& /*step*/, LaunchLimits& /*limits*/) const {}
    // Why it proposed nothing, where that explains a kernel for which no cure did.
    virtual std::optional<Reason> why_unused(const KernelCase& /*kernel*/) const {
        return std::nullopt;
    }
    // What kept it from helping a kernel that still spills after the other cures.
    virtual std::optional<std::string> remark(const KernelCase& /*kernel*/) const {
        return std::nullopt;
    }

protected:
    struct Traits {
        std::string_view name;
        int rank = 0;
        bool builds_alone = false;
        bool needs_group_size = false;
        double least_gain = 0;
    };

    constexpr explicit Cure(const Traits& traits)
        : name(traits.name),
          rank(traits.rank),
          builds_alone(traits.builds_alone),
          needs_group_size(traits.needs_group_size),
          least_gain(traits.least_gain) {}
    ~Cure() = default;  // not virtual, so that a cure is never destroyed
};

// Of the recipes so far, those with the most registers that have taken effect. If there are none,
// the kernel as it is, held to its size.
std::vector<Recipe> bases_for_a_further_cure(const KernelCase& kernel,
                                             std::span<const Recipe> recipes);

// By rank.
std::vector<const Cure*> all_cures();

// Throws FormatError for a cure of another version.
const Cure& cure_of(const Step& step);

}  // namespace zeshim
