#include "shim/modules/build_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <system_error>

#include "policies/rebuild/search.hpp"
#include "shim/modules/toolchain.hpp"
#include "shim/runtime/runtime.hpp"
#include "shim/runtime/warning.hpp"

namespace zeshim {
namespace {

constinit std::atomic<bool> given_up = false;

struct Verdict {
    Hash binary;  // the hash of its content, under which it is stored
    std::vector<Trial> trials;

    void fields(auto&& field) {
        field(binary);
        std::size_t count = trials.size();
        field(count);
        trials.resize(std::min<std::size_t>(count, max_trials));
        for (Trial& trial : trials) {
            Figures& figures = trial.figures;
            field(trial.recipe);
            field(trial.outcome);
            field(trial.cost_ms);
            field(trial.detail);
            for (auto* number : {&trial.error_code, &figures.registers, &figures.simd,
                                 &figures.spill_bytes, &figures.private_bytes, &figures.local_bytes,
                                 &figures.threads_per_eu, &figures.max_group_items}) {
                std::int64_t stored = *number ? std::int64_t{**number} : -1;
                field(stored);
                *number = stored < 0 ? std::nullopt : std::optional<std::uint32_t>(stored);
            }
        }
    }

    static constexpr std::size_t max_trials = 256;
};

struct Packer {
    void put(const void* data, std::size_t size) {
        bytes.append(static_cast<const char*>(data), size);
    }
    void operator()(const auto& plain) { put(&plain, sizeof plain); }
    void operator()(const std::string& chars) {
        put(chars.c_str(), std::strlen(chars.c_str()) + 1);
    }

    std::string bytes;
};

struct Unpacker {
    std::string_view take(std::size_t size) {
        if (size > rest.size()) throw FormatError("a verdict is cut short");
        return std::exchange(rest, rest.substr(size)).substr(0, size);
    }
    void operator()(auto& plain) {
        std::memcpy(static_cast<void*>(&plain), take(sizeof plain).data(), sizeof plain);
    }
    void operator()(std::string& chars) {
        chars = take(rest.find('\0'));
        take(1);
    }

    std::string_view rest;
};

// The compiler reports no address space, a trap and a signal as it does an error in the source.
bool failure_may_pass(const Trial& trial) { return trial.outcome == Outcome::build_failed; }

}  // namespace

BuildCache::BuildCache(ModuleState& module, const Hash& context) : module_(module) {
    const auto& options = runtime().settings.cache;
    if (!options.enabled || given_up || runtime().cache_dir.empty()) return;
    const std::optional<Hash> own_build = module.binary_hash();
    if (!own_build) return;
    disk_.emplace(runtime().cache_dir, std::uint64_t{options.max_size_mb} << 20);
    // The application's own build shows the effect of settings that the toolchain's hash misses.
    key_ = toolchain_hash(module.device.info);
    key_.add(cache_version).add(module.source_key).add(*own_build).add(context);
}

template <typename Action>
void BuildCache::use(Action action) {
    if (!disk_) return;
    try {
        action();
    } catch (const std::system_error& error) {
        disk_.reset();
        if (given_up.exchange(true)) return;
        warn(fmt::format("no cache: {}", error.what()));
        module_.note({.level = "warning", .reason = "cache_unusable", .detail = error.what()});
    }
}

Hash BuildCache::verdict_key(const Decision& decision) const {
    return Hash(key_).add(case_hash(decision.kernel));
}

std::shared_ptr<Sibling> BuildCache::load_sibling(const Hash& key) {
    std::weak_ptr<Sibling>& loaded = module_.siblings[key.hex()];
    if (auto sibling = loaded.lock()) return sibling;

    std::optional<Bytes> binary;
    use([&] { binary = disk_->load(key); });
    if (!binary || Hash().add(*binary) != key) throw FormatError("the binary is gone");
    ModuleSource source{.native = true};
    source.inputs.push_back({.code = std::move(*binary)});
    auto sibling = module_.build_sibling(source);
    loaded = sibling;
    return sibling;
}

bool BuildCache::load(Decision& decision) {
    std::optional<Bytes> entry;
    use([&] { entry = disk_->load(verdict_key(decision)); });
    if (!entry) return false;

    Decision loaded = decision;
    try {
        Verdict verdict;
        verdict.fields(Unpacker{as_text(*entry)});
        loaded.kernel.trials = std::move(verdict.trials);
        if (const Trial* best = best_trial(loaded.kernel)) {
            loaded.sibling = load_sibling(verdict.binary);
            const Figures got =
                loaded.sibling->built.measure(loaded.kernel.name, best->recipe.registers).figures;
            if (got != best->figures) return false;
        }
    } catch (const std::runtime_error&) {
        return false;  // evicted, or refused by the driver: it is built and stored again
    }
    loaded.cache = "hit";
    decision = std::move(loaded);
    return true;
}

bool BuildCache::reserve() {
    bool failed_before = false;
    use([&] {
        // A failure leaves no verdict to wait for, and ranks would build one after another.
        failed_before = disk_->load(failure_key()).has_value();
        if (!failed_before) lease_ = disk_->lease(key_);
    });
    return disk_.has_value() && !failed_before;
}

Hash BuildCache::store_sibling(const Sibling& sibling) {
    const Bytes binary = sibling.built.native_binary();
    const Hash key = Hash().add(binary);
    use([&] { disk_->store(key, binary); });
    return key;
}

void BuildCache::store(std::span<Decision* const> decisions) {
    if (!disk_) return;
    for (Decision* decision : decisions) decision->cache = "miss";

    guarded("storing in the cache", [&] {
        std::map<const Sibling*, Hash> stored{{nullptr, {}}};
        for (const Decision* decision : decisions) {
            if (std::ranges::any_of(decision->kernel.trials, failure_may_pass)) {
                use([&] { disk_->store(failure_key(), {}); });
                continue;
            }
            const Sibling* sibling = decision->sibling.get();
            if (!stored.contains(sibling)) stored.emplace(sibling, store_sibling(*sibling));
            Packer packer;
            Verdict{stored.at(sibling), decision->kernel.trials}.fields(packer);
            use([&] { disk_->store(verdict_key(*decision), as_bytes(packer.bytes)); });
        }
    });
}

}  // namespace zeshim
