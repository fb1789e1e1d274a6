#pragma once

#include <memory>

#include "base/hash.hpp"
#include "policies/choice/case.hpp"

namespace zeshim::engine {

enum class Verdict : std::uint8_t {
    healthy,
    rebuilt,
    kept,     // tried in vain
    skipped,  // not tried
};
enum class Method : std::uint8_t { sibling, module };
enum class CacheUse : std::uint8_t { hit, miss };
enum class Builder : std::uint8_t { worker, thread };

constexpr auto names_of(Verdict /*unused*/) {
    return std::to_array<std::string_view>({"healthy", "rebuilt", "kept", "skipped"});
}
constexpr auto names_of(Method /*unused*/) {
    return std::to_array<std::string_view>({"sibling", "module"});
}
constexpr auto names_of(CacheUse /*unused*/) {
    return std::to_array<std::string_view>({"hit", "miss"});
}
constexpr auto names_of(Builder /*unused*/) {
    return std::to_array<std::string_view>({"worker", "thread"});
}

// A native binary. Kernels that were built together share one.
struct Binary {
    explicit Binary(Bytes content) : code(std::move(content)), hash(Hash().add(code)) {}

    Bytes code;
    Hash hash;
};

// What is known and decided about one kernel of a module.
struct Decision {
    KernelCase kernel;
    std::vector<std::string> rules;
    bool spill_rounded = false;
    bool studied = false;  // its SPIR-V has been looked at
    Method method = Method::sibling;
    // The application's own build failed with this, and the whole module was built large.
    std::optional<std::uint32_t> rescued_from;

    std::shared_ptr<const Binary> original;  // the application's build, until its code is read
    std::shared_ptr<const Binary> binary;    // of the chosen trial
    std::vector<std::shared_ptr<const Binary>>
        race_binaries;                  // of every good trial, if it is measured
    std::optional<Hash> original_hash;  // under which the cache may hold the application's build
    std::optional<CacheUse> cache;
    std::optional<Builder> built_by;
    double cost_ms = 0;

    // Opens a further search, after this one.
    Decision for_launches_of(std::uint32_t group_items) const;

    // Of the chosen trial, or of any good one of a kernel that is measured.
    const Binary& binary_of(const Trial& trial) const;

    // False for a kernel whose code is only to be read.
    bool wants_trials() const;
    Verdict verdict() const;
    // Of the new build, or else the original's, which is empty.
    Recipe recipe() const;
    Reason reason() const;
    // Whether launches are to use the new build.
    bool applied() const { return verdict() == Verdict::rebuilt && kernel.enforced(); }
};

}  // namespace zeshim::engine
