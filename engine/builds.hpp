#pragma once

#include <variant>

#include "engine/steps.hpp"

namespace zeshim::engine {

// The steps of one kernel's search. Each may throw NoWorker, NotCached or CalledOff.
class Builds {
public:
    // Without a deadline, only the cache is used.
    Builds(Module& module, Decision& decision, std::optional<Deadline> deadline);

    // Studies the kernel's SPIR-V, and returns the reason if that fails.
    std::optional<Reason> study();
    void read_original();

    // Builds controls until one has the application's own code, and builds the first candidate
    // beside each.
    std::variant<Basis, Failure> prove(const Recipe& first_candidate);

    // Returns the unjudged trial with its figures, or with the reason why it has none.
    Trial try_recipe(const Recipe& recipe);
    // Records in the decision and the catalog where the builds came from. Call it last.
    void finish();

private:
    struct Build;

    Hash key_of(Extent extent, const Recipe& recipe) const;
    Build take_build(const Hash& key, const std::function<Build()>& make,
                     const std::function<bool(Build&)>& is_whole);
    Build make_control(const Basis& basis);
    Build make_control_and_candidate(const Basis& basis, const Recipe& recipe);
    Build make_candidate_build(const Basis& basis, const Recipe& recipe);
    Build compile(Candidate candidate, Site site, const std::string& label,
                  const std::function<void(const native::Kernel&, Build&)>& examine = {});
    void read_code(ByteView binary, const Hash& code, machine::MemoryUse use, Figures& figures);

    Module& module_;
    Decision& decision_;
    const KernelCase& kernel_;
    Steps steps_;
    BuildInputs inputs_;
    Hash key_;
    // The candidate for a binary of another release can be the same job as its control.
    SharedBuilds cut_builds_;
};

}  // namespace zeshim::engine
