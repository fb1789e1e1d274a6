#pragma once

#include "base/disk_cache.hpp"
#include "engine/module.hpp"

// What the cache holds of the application's own builds, under the hash of their content.
namespace zeshim::engine {

// The compiler's libiga, which may need the application's own C library.
struct DecoderSetup {
    std::vector<std::string> launcher;  // the words before a worker's path
    std::string library;                // empty if the compiler has none

    bool operator==(const DecoderSetup&) const = default;

    ZESHIM_FIELDS(launcher, library)
};

// Keeps the binary and the way to read it, so that its kernels can be explained after the run. The
// module is prepared.
void keep_original(const Module& module);

// Empty if it is gone. Throws std::system_error.
std::optional<DecoderSetup> load_decoder_setup(const DiskCache& cache,
                                               const std::string& driver_version);

// Older drivers leave the SPIR-V out of a binary, so it is kept beside that. Throws
// std::system_error.
std::optional<ModuleSource> load_lacking_source(const DiskCache& cache, const Hash& binary);

// An application that caches a module's binary loads that in later runs. It is still the same
// module, even if the binary holds no SPIR-V. `source` is as the application gave it.
void remember_source(const Module& module, const ModuleSource& source, ByteView binary);

// The request that gave this very binary. Empty if it is another, or if the cache has lost it.
std::optional<ModuleRequest> recall_source(Host& host, const ModuleRequest& native);

}  // namespace zeshim::engine
