#include "engine/catalog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "engine/module.hpp"
#include "policies/build_options.hpp"

namespace zeshim::engine {
namespace {

// Triton tunes a kernel over dozens of sources of one name.
constexpr std::size_t max_catalog_items = 100;

// The second half of a catalog's key, by which a listing finds it without reading other entries.
constexpr std::string_view catalog_mark = "ca7a109ca7a109ca";

Hash catalog_key(const std::string& kernel) {
    return Hash::from_hex(Hash().add(kernel).short_hex().append(catalog_mark)).value();
}

Hash module_key(const BuildInputs& inputs) { return Hash(inputs.source).add("catalog"); }

// From what makes it another kernel to what is nearly the same.
std::array<bool, 5> differences(const BuildInputs& one, const BuildInputs& other) {
    return {one.source != other.source, one.model != other.model, one.compiler != other.compiler,
            one.options != other.options, one.code != other.code};
}

Miss miss_beside(const CatalogItem& item, const BuildInputs& wanted) {
    const BuildInputs& held = item.inputs;
    if (held.source != wanted.source) {
        return {MissCause::other_code,
                fmt::format("the cache has it from another module, of {}", item.program)};
    }
    if (held.model != wanted.model) {
        return {MissCause::other_device,
                fmt::format("the cache has it for {} {}, and this device is {}", item.family,
                            held.model, wanted.model)};
    }
    if (held.compiler != wanted.compiler) {
        return {MissCause::other_compiler, fmt::format("the cache has it from {}, and this is {}",
                                                       held.compiler, wanted.compiler)};
    }
    if (held.options != wanted.options) {
        return {MissCause::other_options,
                fmt::format(R"(the cache has it with "{}", and the program gave "{}")",
                            held.options, wanted.options)};
    }
    if (held.code != wanted.code) {
        return {MissCause::other_code,
                "the same source has given other machine code, as under a compiler's variable"};
    }
    return {MissCause::incomplete,
            "the cache knows its module, but lacks a build: it is for other settings or groups, or "
            "was left out"};
}

Miss miss_by(const SharedCache::Trouble& trouble) {
    using Kind = SharedCache::Trouble::Kind;
    if (trouble.kind == Kind::damaged) return {MissCause::damaged, trouble.detail};
    return {trouble.kind == Kind::unusable ? MissCause::unusable : MissCause::other_version,
            trouble.detail};
}

// Returns false if the entry says as much already.
bool merge_item(CatalogEntry& entry, CatalogItem item) {
    std::vector<CatalogItem>& items = entry.items;
    const auto known = std::ranges::find_if(items, [&](const CatalogItem& each) {
        return each.program == item.program && each.inputs == item.inputs;
    });
    if (known != items.end()) {
        item.is_held = item.is_held || known->is_held;
        if (item == *known) return false;
        items.erase(known);
    }
    if (items.size() >= max_catalog_items) items.erase(items.begin());
    items.push_back(std::move(item));
    return true;
}

void add_item(const Module& module, const Hash& key, CatalogItem item) {
    Host& host = module.host;
    Cache& cache = host.cache;
    item.program = host.script.empty() ? host.app : host.app + ' ' + host.script;
    item.family = module.device.family;
    const auto load = [&] { return cache.load_entry<CatalogEntry>(key).value_or(CatalogEntry{}); };
    // Where nothing is built, most ranks find that another has written the same, and take no lock.
    if (!item.is_held) {
        CatalogEntry known = load();
        if (!merge_item(known, item)) return;
    }
    // The catalog decides no build, so it is not worth a long wait.
    const Cache::Lease lease = cache.lease_within(key, 50);
    CatalogEntry entry = load();
    if (lease && merge_item(entry, std::move(item))) cache.store_entry(key, entry);
}

}  // namespace

BuildInputs inputs_of(const Module& module, const Toolchain& toolchain) {
    BuildInputs inputs{.model = model_name(module.device.ip_version, module.device.pci_id),
                       .compiler = toolchain.compiler,
                       .source = module.source_code(),
                       .options = build_options::canonical(module.source())};
    // The application's code shows what its variables did, unless it was compiled without them.
    if (!module.came_as_binary()) return inputs;
    for (const std::string& variable : toolchain.variables)
        inputs.options += (inputs.options.empty() ? "" : " ") + variable;
    return inputs;
}

bool is_catalog_key(const Hash& key) { return key.hex().ends_with(catalog_mark); }

Miss explain_miss(const Module& module, const std::string& kernel, const BuildInputs& wanted,
                  std::optional<SharedCache::Trouble> trouble) {
    Cache& cache = module.host.cache;
    const std::string& family = module.device.family;
    std::optional<CatalogItem> nearest;
    const auto consider = [&](Bytes bytes) {
        CatalogEntry entry = decode_entry<CatalogEntry>(std::move(bytes)).value_or(CatalogEntry{});
        for (CatalogItem& item : entry.items) {
            if (item.inputs.code == Hash()) item.inputs.code = wanted.code;  // a module has none

            // An old driver names the same chip by its PCI id.
            if (item.family == family &&
                item.inputs.model.starts_with("0x") != wanted.model.starts_with("0x"))
                item.inputs.model = wanted.model;
            if (item.is_held && (!nearest || differences(item.inputs, wanted) <=
                                                 differences(nearest->inputs, wanted)))
                nearest = std::move(item);
        }
        return false;
    };
    SharedUse use{.trouble = std::move(trouble)};
    cache.find(module_key(wanted), consider, use);
    cache.find(catalog_key(kernel), consider, use);
    // A folder that cannot be read has a note of its own, and tells less than a cache that knows
    // the module.
    if (!use.trouble && (!nearest || nearest->inputs.source != wanted.source))
        use.trouble = cache.shared_trouble();
    if (use.trouble) return miss_by(*use.trouble);
    return nearest ? miss_beside(*nearest, wanted)
                   : Miss{MissCause::not_held, "no cache has a kernel of this name"};
}

void catalog_kernel(const Module& module, const std::string& kernel, const BuildInputs& inputs,
                    bool is_held, const std::optional<Miss>& miss) {
    CatalogItem item{.inputs = inputs, .is_held = is_held};
    if (!module.host.prepares) {
        constexpr std::time_t day_seconds = 86400;
        item.miss = miss;
        item.miss_day = static_cast<std::uint32_t>(std::time(nullptr) / day_seconds);
    }
    add_item(module, catalog_key(kernel), std::move(item));
}

void catalog_module(const Module& module, const Toolchain& toolchain) {
    const BuildInputs inputs = inputs_of(module, toolchain);
    add_item(module, module_key(inputs), {.inputs = inputs, .is_held = true});
}

}  // namespace zeshim::engine
