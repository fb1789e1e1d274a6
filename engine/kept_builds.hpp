#pragma once

#include "base/disk_cache.hpp"
#include "engine/module.hpp"

// What the cache holds of the application's own builds, under the hash of their content.
namespace zeshim::engine {

// How to load the compiler's libiga, which may need the application's own C library.
struct DecoderSetup {
    std::vector<std::string> launcher;  // the words before a worker's path
    std::string library;                // empty if the compiler has none

    bool operator==(const DecoderSetup&) const = default;

    ZESHIM_FIELDS(launcher, library)
};

// Caches the module's binary and its DecoderSetup, so that its kernels can be explained after the
// run. The module must be prepared.
void keep_original(const Module& module);

// Returns nothing if the entry is gone. Throws std::system_error.
std::optional<DecoderSetup> load_decoder_setup(const DiskCache& cache,
                                               const std::string& driver_version);

// Returns the source that is cached beside a binary in which an older driver put no SPIR-V. Throws
// std::system_error.
std::optional<ModuleSource> load_lacking_source(const DiskCache& cache, const Hash& binary);

// Records the source of a binary that the application may cache. A later run that loads the binary
// then has the same module, even if the binary holds no SPIR-V. `source` is as the application gave
// it.
void remember_source(const Module& module, const ModuleSource& source, ByteView binary);

// Returns the request that produced exactly this binary, if the cache remembers it.
std::optional<ModuleRequest> recall_source(Host& host, const ModuleRequest& native);

}  // namespace zeshim::engine
