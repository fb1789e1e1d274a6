#pragma once

#include <variant>

#include "engine/steps.hpp"

namespace zeshim::engine {

// The steps of one kernel's search. All of them throw NoWorker, NotCached and CalledOff.
class Builds {
public:
    // Without a deadline, only the cache is used.
    Builds(Module& module, Decision& decision, std::optional<Deadline> deadline);

    // Says why the kernel's SPIR-V could not be studied, if so.
    std::optional<Reason> study();
    void read_original();

    // Builds controls until one has the application's own code, and the first candidate beside
    // them.
    std::variant<Basis, Failure> prove(const Recipe& first_candidate);

    // Returns the trial with its figures, or with the reason why it has none. It is not judged.
    Trial try_recipe(const Recipe& recipe);
    // Comes last. Says where the builds came from, in the decision and in the catalog.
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
