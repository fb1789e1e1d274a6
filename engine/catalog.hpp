#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/fields.hpp"
#include "engine/cache.hpp"

// Keys are hashes, which cannot say why an entry is missing. So a cache also has a catalog, with
// one entry for each kernel name and each prepared module. The catalog tells what the cache holds,
// and how a missed build differs from that.
namespace zeshim::engine {

// Everything that a kernel's builds depend on, except the kernel's name.
struct BuildInputs {
    std::string model;  // of the device
    std::string compiler;
    Hash source;
    std::string options;
    Hash code;  // the application's own machine code, which a control must equal

    bool operator==(const BuildInputs&) const = default;
    ZESHIM_FIELDS(model, compiler, source, options, code)
};

// The log gives these causes by name, and docs/sharing.md explains each.
ZESHIM_NAMED_ENUM(MissCause, not_held, other_code, other_device, other_compiler, other_options,
                  incomplete, damaged, other_version, unusable)

struct Miss {
    MissCause cause = MissCause::not_held;
    std::string detail;

    bool operator==(const Miss&) const = default;
    ZESHIM_FIELDS(cause, detail)
};

// One program's use of a kernel.
struct CatalogItem {
    std::string program;
    std::string family;
    BuildInputs inputs;
    bool is_held = false;
    std::optional<Miss> miss;    // the latest miss outside `zeshim prepare`
    std::uint32_t miss_day = 0;  // since the Unix epoch

    bool operator==(const CatalogItem&) const = default;
    ZESHIM_FIELDS(program, family, inputs, is_held, miss, miss_day)
};

struct CatalogEntry {
    std::vector<CatalogItem> items;  // the newest last

    ZESHIM_FIELDS(items)
};

class Module;
struct Toolchain;

// Leaves `code` empty, since each kernel has its own.
BuildInputs inputs_of(const Module& module, const Toolchain& toolchain);

// Returns whether the key is that of a kernel's catalog entry.
bool is_catalog_key(const Hash& key);

// `trouble` is any problem that the failed lookups met in a shared cache.
Miss explain_miss(const Module& module, const std::string& kernel, const BuildInputs& wanted,
                  std::optional<SharedCache::Trouble> trouble);

void catalog_kernel(const Module& module, const std::string& kernel, const BuildInputs& inputs,
                    bool is_held, const std::optional<Miss>& miss);

// Records a prepared module. A kernel that did not spill then has no entry, but may spill with
// other inputs.
void catalog_module(const Module& module, const Toolchain& toolchain);

}  // namespace zeshim::engine
