#pragma once

#include <span>

#include "base/disk_cache.hpp"
#include "shim/modules/module_state.hpp"

namespace zeshim {

// The disk cache as one module's rebuilds use it: a verdict for each kernel, which names the binary
// of the build that won, if any did. A folder that cannot be used costs the process one warning.
class BuildCache {
public:
    // `context` is whatever else decides these kernels' verdicts.
    explicit BuildCache(ModuleState& module, const Hash& context = {});

    // Fills in the trials and the sibling. False, and nothing changed, if there is no sound entry.
    bool load(Decision& decision);

    // Keeps other processes from building this module's siblings as long as this object lives.
    // True if one of them may have finished meanwhile.
    bool reserve();

    void store(std::span<Decision* const> decisions);

private:
    template <typename Action>
    void use(Action action);
    Hash verdict_key(const Decision& decision) const;
    Hash failure_key() const { return Hash(key_).add("failed"); }
    std::shared_ptr<Sibling> load_sibling(const Hash& key);
    Hash store_sibling(const Sibling& sibling);

    ModuleState& module_;
    std::optional<DiskCache> disk_;
    Hash key_;
    DiskCache::Lease lease_;
};

}  // namespace zeshim
