#include "engine/kept_builds.hpp"

#include <system_error>

#include "engine/build_cache.hpp"
#include "formats/fields.hpp"

namespace zeshim::engine {
namespace {

Hash decoder_key(const Hash& original) { return Hash(original).add("decoder"); }

}  // namespace

void keep_original(const Module& module, const Binary& binary) {
    const std::optional<DiskCache> cache = open_cache(module.host);
    if (!cache || binary.code.empty()) return;
    try {
        const DecoderSetup setup{module.toolchain().launcher, module.toolchain().decoder};
        if (load_decoder_setup(*cache, binary.hash) != setup) {
            cache->store(decoder_key(binary.hash), as_bytes(fields::encode(setup)));
        }
        if (cache->touch(binary.hash)) return;
        // One rank's copy serves all.
        if (const auto lease = cache->try_lease(binary.hash))
            cache->store(binary.hash, binary.code);
    } catch (const std::system_error& error) {
        give_up_on_cache(module, error);
    }
}

std::optional<DecoderSetup> load_decoder_setup(const DiskCache& cache, const Hash& original) {
    const std::optional<Bytes> entry = cache.load(decoder_key(original));
    try {
        return entry ? std::optional(fields::decode<DecoderSetup>(as_text(*entry))) : std::nullopt;
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

}  // namespace zeshim::engine
