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

// The way of building that gave the application's own code. The candidates are built that way too.
struct Basis {
    Extent extent = Extent::kernel;
    Site site = Site::no_gpu;
};

// What a kernel would gain from configuration keys that are off. No launch runs these builds.
struct Exploration {
    std::vector<std::string> keys;  // those that the chosen trial needs, if there is one
    std::vector<Trial> trials;
};

// What is known and decided about one kernel of a module.
struct Decision {
    KernelCase kernel;
    std::vector<std::string> rules;
    bool spill_rounded = false;
    Language language = Language::unknown;
    std::optional<std::string> place;  // of the kernel's lambda, as "file:line"
    // The error of the application's own build, if the module was then built with large GRF.
    std::optional<std::uint32_t> rescued_from;
    std::set<std::string> exposed;  // the variables whose address the host had taken

    std::optional<Hash> original_binary;  // the cache key of the application's binary
    std::optional<Hash> original_code;    // the kernel's fingerprint in that binary
    bool is_studied = false;
    std::optional<Basis> basis;
    bool awaits_group_size = false;           // a cure could do more with a known group size
    bool has_compiled = false;                // in this process
    bool has_missed = false;                  // some build was in no cache
    std::optional<Miss> miss;                 // the first miss in any of the kernel's searches
    std::optional<std::string> shared_cache;  // the folder of a shared cache that gave a step
    double cost_ms = 0;
    std::optional<Exploration> exploration;

    // Returns false for a kernel whose code is only to be read.
    bool wants_trials() const;
    // Returns whether figures from the original's machine code are wanted and not yet known.
    bool wants_reading() const;
    // The first function says whether groups of this size need a further search, and the second
    // returns that search's start. It has no trials, and finds the earlier builds in the cache.
    bool needs_search_for(std::uint32_t group_items) const;
    Decision reopened_for(std::uint32_t group_items) const;

    Verdict verdict() const;
    // Returns the rebuild's recipe, or else the original's, which is empty.
    Recipe recipe() const;
    Reason reason() const;
    // Returns whether launches are to use the rebuild.
    bool applied() const { return verdict() == Verdict::rebuilt && kernel.enforced(); }
};

}  // namespace zeshim::engine
