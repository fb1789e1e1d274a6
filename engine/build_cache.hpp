#pragma once

#include "base/disk_cache.hpp"
#include "engine/module.hpp"

namespace zeshim::engine {

// Empty if this process goes without.
std::optional<DiskCache> open_cache(const Host& host);
// A folder that cannot be used costs the process one warning.
void give_up_on_cache(const Module& module, const std::exception& error);

// Whether a search may end on what the cache holds.
enum class Cached : bool { trusted, distrusted };

// The disk cache as one module's rebuilds use it: for each kernel its trials, and the binary of the
// one that was chosen.
class BuildCache {
public:
    // `context` is whatever else decides these kernels' trials.
    explicit BuildCache(Module& module, const Hash& context = {});

    // False, and nothing changed, if there is no sound entry.
    bool load(Decision& decision);
    // For a search that has come to its end.
    void store(Decision& decision);

    // What the machine code of the application's own build has told.
    void load_original_figures(KernelCase& kernel);
    void store_original_figures(const KernelCase& kernel);

    // How its builds have fared on this model of device, with this driver.
    std::optional<log::Race> load_race(const KernelCase& kernel);
    void store_race(const KernelCase& kernel, const log::Race& race);

    // The right to search for this kernel. Empty while another process has it, unless this one has
    // waited long enough.
    std::optional<FileLock> try_lease(const KernelCase& kernel, double waited_ms);

private:
    template <typename Action>
    void use(Action action);
    Hash entry_key(const KernelCase& kernel) const;
    Hash failure_key(const KernelCase& kernel) const { return entry_key(kernel).add("failed"); }
    Hash race_key(const KernelCase& kernel) const { return entry_key(kernel).add("race"); }
    Hash original_key(const KernelCase& kernel) const {
        return Hash(key_).add(kernel.name).add(kernel.settings.pressure.enabled).add("original");
    }
    template <typename Entry>
    std::optional<Entry> load_entry(const Hash& key);
    std::shared_ptr<const Binary> load_binary(const Hash& content);

    Module& module_;
    std::optional<DiskCache> disk_;
    Hash key_;
    std::optional<Hash> stored_binary_;
};

// Between two tries for a lease.
void pause_for_other_rank();

}  // namespace zeshim::engine
