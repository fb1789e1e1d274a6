#pragma once

#include "base/disk_cache.hpp"
#include "engine/module.hpp"

// What the cache holds so that a kernel can be explained after its run: the application's own
// binary, and the way to read it. Binaries are stored under the hash of their content.
namespace zeshim::engine {

// The compiler's libiga, which may need the application's own C library.
struct DecoderSetup {
    std::vector<std::string> launcher;  // the words before a worker's path
    std::string library;                // empty if the compiler has none

    bool operator==(const DecoderSetup&) const = default;

    static void fields(auto& self, auto&& field) {
        field("launcher", self.launcher);
        field("library", self.library);
    }
};

// For a module that is prepared.
void keep_original(const Module& module, const Binary& binary);

// Empty if it is gone. Throws std::system_error.
std::optional<DecoderSetup> load_decoder_setup(const DiskCache& cache, const Hash& original);

}  // namespace zeshim::engine
