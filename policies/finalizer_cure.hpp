#pragma once

#include "policies/cure.hpp"

namespace zeshim {

// A variable for the compiler's finalizer, which schedules instructions and allocates registers
// once the arithmetic is settled. So it changes no result, and works at any register size.
class FinalizerCure : public Cure {
public:
    // On top of each recipe that has the most registers so far.
    void propose(const KernelCase& kernel, std::vector<Recipe>& recipes) const override;
    void apply(const Step& step, const Program& program, Candidate& candidate) const override;
    std::string label(const Step& /*step*/) const override { return std::string(name); }
    void add_to_key(const Settings& settings, Hash& key) const override {
        key.add(is_enabled(settings));
    }
    std::string_view variable() const override { return variable_; }

protected:
    constexpr FinalizerCure(const Traits& traits, std::string_view variable)
        : Cure(traits), variable_(variable) {
        tunes_finalizer = true;
    }
    ~FinalizerCure() = default;

private:
    std::string_view variable_;  // NAME=VALUE
};

}  // namespace zeshim
