#pragma once

#include <set>

#include "base/hash.hpp"
#include "engine/catalog.hpp"
#include "engine/job.hpp"
#include "formats/language.hpp"
#include "policies/candidate.hpp"

namespace zeshim::engine {

ZESHIM_NAMED_ENUM(Verdict, healthy, rebuilt,
                  kept,     // tried in vain
                  skipped)  // not tried

// The way of building that gave the application's own code, and so makes the kernel's candidates.
struct Basis {
    Extent extent = Extent::kernel;
    Site site = Site::no_gpu;
};

// What the keys that are off would give a kernel. No launch runs it.
struct Exploration {
    std::vector<std::string> keys;  // that the chosen trial needs; none if there is no such trial
    std::vector<Trial> trials;
};

// What is known and decided about one kernel of a module.
struct Decision {
    KernelCase kernel;
    std::vector<std::string> rules;
    bool spill_rounded = false;
    Language language = Language::unknown;
    std::optional<std::string> place;  // of its lambda, as "file:line"
    // The application's own build failed with this, and the whole module was built large.
    std::optional<std::uint32_t> rescued_from;
    std::set<std::string> exposed;  // the variables whose address the host had taken

    std::optional<Hash> original_binary;  // under which the cache may hold the application's build
    std::optional<Hash> original_code;    // the fingerprint of this kernel in it
    bool is_studied = false;
    std::optional<Basis> basis;
    bool awaits_group_size = false;  // a cure could do more if it knew the launches' groups
    bool has_compiled = false;       // in this process
    bool has_missed = false;         // no cache had one of its builds
    std::optional<Miss> miss;        // the first of any of the kernel's searches
    std::optional<std::string> shared_cache;  // that gave one of its steps
    double cost_ms = 0;
    std::optional<Exploration> exploration;

    // False for a kernel whose code is only to be read.
    bool wants_trials() const;
    // Whether the figures of the original's machine code are of interest, and are not known.
    bool wants_reading() const;
    // Whether groups of this size need a further search, and the start of that search. It has no
    // trial, and finds in the cache those that this one has made.
    bool needs_search_for(std::uint32_t group_items) const;
    Decision reopened_for(std::uint32_t group_items) const;

    Verdict verdict() const;
    // Returns the new build's recipe, or else the original's, which is empty.
    Recipe recipe() const;
    Reason reason() const;
    // Whether launches are to use the new build.
    bool applied() const { return verdict() == Verdict::rebuilt && kernel.enforced(); }
};

}  // namespace zeshim::engine
