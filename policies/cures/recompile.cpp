// The installed compiler alone, for a binary that another release has built.
#include <array>

#include "policies/cure.hpp"

namespace zeshim::cures {
namespace {

constexpr std::array recompile_keys{config::Option{
    .key = "recompile.enabled",
    .description = "First try the installed compiler alone on a binary from another release",
    .default_value = 1}};

class Recompile final : public Cure {
public:
    constexpr Recompile()
        : Cure({.name = "recompile",
                .full_name = "recompile",
                .title = "installed compiler",
                .switch_key = recompile_keys[0].key,
                .keys = recompile_keys,
                .rank = 90,
                .turn = 0,
                .stands_alone = true,
                .without_zeshim = "Build it ahead of time with the installed release of ocloc, or "
                                  "let the driver compile its SPIR-V."}) {}

    void predict(const KernelCase& kernel, Recipe& first) const override {
        if (kernel.is_of_other_release && kernel.trials.empty()) first = first.with({this});
    }

    std::vector<Recipe> propose(const KernelCase& /*kernel*/,
                                const Recipe& /*base*/) const override {
        return {};
    }

    void apply(const Step& /*step*/, const Program& /*program*/,
               Candidate& /*candidate*/) const override {}

    std::variant<Step, std::string> self_test(const Figures& /*own*/,
                                              const DeviceInfo& /*device*/) const override {
        return "it has built the original";
    }
};

}  // namespace

const Cure& recompile() {
    static constexpr Recompile cure;
    return cure;
}

}  // namespace zeshim::cures
