#include "engine/kept_builds.hpp"

#include "formats/encoding.hpp"

namespace zeshim::engine {
namespace {

struct KnownBinary {
    Hash input;
    ModuleSource source;

    ZESHIM_FIELDS(input, source)
};

Hash source_entry_key(Hash binary) { return binary.add("source").add(cache_version); }
Hash lacking_source_key(Hash binary) { return binary.add("lacking source").add(cache_version); }

bool lacks_spirv(ByteView binary) {
    try {
        return !native::read_origin(binary);
    } catch (const FormatError&) {
        return false;  // nor can its code be read
    }
}

Hash decoder_key(const std::string& driver_version) {
    return Hash().add("decoder").add(driver_version);
}

}  // namespace

void keep_original(const Module& module) {
    Cache& cache = module.host.cache;
    const native::Binary& binary = module.original();
    if (!cache.is_on_disk() || binary.code.empty()) return;
    Toolchain& toolchain = module.toolchain();
    // The paths of a machine that prepares a cache are of no use to those that read it.
    if (!module.host.prepares && !toolchain.has_kept_decoder.exchange(true)) {
        const DecoderSetup setup{toolchain.launcher, toolchain.decoder};
        const Hash key = decoder_key(module.device.driver_version);
        if (cache.load_entry<DecoderSetup>(key) != setup) cache.store_entry(key, setup);
    }
    if (cache.touch(binary.hash)) return;
    // One rank's copy serves all.
    const auto lease = cache.try_lease(binary.hash);
    if (!lease) return;
    cache.store(binary.hash, binary.code);
    if (!module.host.prepares && !module.source().native && lacks_spirv(binary.code))
        cache.store_entry(lacking_source_key(binary.hash), module.source());
}

std::optional<DecoderSetup> load_decoder_setup(const DiskCache& cache,
                                               const std::string& driver_version) {
    return decode_entry<DecoderSetup>(cache.load(decoder_key(driver_version)));
}

std::optional<ModuleSource> load_lacking_source(const DiskCache& cache, const Hash& binary) {
    return decode_entry<ModuleSource>(cache.load(lacking_source_key(binary)));
}

void remember_source(const Module& module, const ModuleSource& source, ByteView binary) {
    Cache& cache = module.host.cache;
    if (!cache.is_on_disk()) return;
    const Hash content = Hash().add(binary);
    if (source.inputs.empty() || content == module.input || content == module.binary_input) return;
    const Hash key = source_entry_key(content);
    const std::string entry = fields::encode(KnownBinary{module.input, source});
    const std::optional<Bytes> known = cache.load(key);
    if (!known || as_text(*known) != entry) cache.store(key, as_bytes(entry));
}

std::optional<ModuleRequest> recall_source(Host& host, const ModuleRequest& native) {
    auto known = host.cache.load_entry<KnownBinary>(source_entry_key(native.input));
    if (!known) return std::nullopt;
    return ModuleRequest{
        .source = std::move(known->source), .input = known->input, .binary_input = native.input};
}

}  // namespace zeshim::engine
