#include "engine/known_binaries.hpp"

#include <system_error>

#include "engine/build_cache.hpp"
#include "formats/fields.hpp"

namespace zeshim::engine {
namespace {

struct KnownBinary {
    Hash input;
    ModuleSource source;

    static void fields(auto& self, auto&& field) {
        field("input", self.input);
        field("source", self.source);
    }
};

Hash source_entry_key(Hash binary) { return binary.add("source").add(cache_version); }

}  // namespace

void remember_source(const Module& module, const ModuleSource& source, ByteView binary) {
    const std::optional<DiskCache> disk = open_cache(module.host);
    const Hash content = Hash().add(binary);
    if (!disk || source.inputs.empty() || content == module.input ||
        content == module.binary_input) {
        return;
    }
    try {
        const Hash key = source_entry_key(content);
        const std::string entry = fields::encode(KnownBinary{module.input, source});
        const std::optional<Bytes> known = disk->load(key);
        if (!known || as_text(*known) != entry) disk->store(key, as_bytes(entry));
    } catch (const std::system_error& error) {
        give_up_on_cache(module, error);
    }
}

std::optional<ModuleRequest> recall_source(const Host& host, const ModuleRequest& native) {
    const std::optional<DiskCache> disk = open_cache(host);
    try {
        const std::optional<Bytes> entry =
            disk ? disk->load(source_entry_key(native.input)) : std::nullopt;
        if (!entry) return std::nullopt;
        auto known = fields::decode<KnownBinary>(as_text(*entry));
        return ModuleRequest{
            .source = std::move(known.source), .input = known.input, .binary_input = native.input};
    } catch (const std::runtime_error&) {
        return std::nullopt;  // whoever next needs the cache says what is wrong with it
    }
}

}  // namespace zeshim::engine
