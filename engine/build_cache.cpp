#include "engine/build_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/clock.hpp"
#include "base/warning.hpp"
#include "formats/fields.hpp"
#include "policies/choice/proposals.hpp"

namespace zeshim::engine {
namespace {

struct CacheEntry {
    Figures before;
    std::vector<Trial> trials;
    std::vector<Trial> race_trials;
    // A hit needs no look at the SPIR-V, since the entry has what that told.
    std::optional<std::string> register_pin;
    std::optional<std::string> simd_dependence;
    std::optional<std::string> lockstep_sign;
    std::vector<spirv::Variable> variables;
    std::optional<MovableArrays> arrays;
    bool requires_simd = false;
    bool groups_may_wait = false;
    bool has_group_operation = false;
    bool lacked_worker = false;  // and so some cures, and the machine code's figures
    std::optional<Hash> binary;  // the hash of its content, under which it is stored
    std::vector<Hash> race_binaries;

    static void fields(auto& self, auto&& field) {
        field("before", self.before);
        field("trials", self.trials);
        field("race_trials", self.race_trials);
        field("register_pin", self.register_pin);
        field("simd_dependence", self.simd_dependence);
        field("lockstep_sign", self.lockstep_sign);
        field("variables", self.variables);
        field("arrays", self.arrays);
        field("requires_simd", self.requires_simd);
        field("groups_may_wait", self.groups_may_wait);
        field("has_group_operation", self.has_group_operation);
        field("lacked_worker", self.lacked_worker);
        field("binary", self.binary);
        field("race_binaries", self.race_binaries);
    }
};

// The compiler reports no address space, a trap and a signal as it does an error in the source.
bool failure_may_pass(const Trial& trial) {
    const ReasonCode code = trial.reason.code;
    return code == ReasonCode::build_failed || code == ReasonCode::worker_died ||
           code == ReasonCode::timed_out;
}

}  // namespace

std::optional<DiskCache> open_cache(const Host& host) {
    if (!host.settings.cache.enabled || host.cache_is_unusable || host.cache_dir.empty()) return {};
    return DiskCache(host.cache_dir, std::uint64_t{host.settings.cache.max_size_mb} << 20);
}

void give_up_on_cache(const Module& module, const std::exception& error) {
    if (module.host.cache_is_unusable.exchange(true)) return;
    warn(fmt::format("no cache: {}", error.what()));
    module.note({.level = "warning", .reason = "cache_unusable", .detail = error.what()});
}

BuildCache::BuildCache(Module& module, const Hash& context) : module_(module) {
    if (!module.own_binary()) return;
    disk_ = open_cache(module.host);
    // The application's own build shows the effect of settings that the toolchain's hash misses.
    key_ = module.toolchain().hash;
    key_.add(cache_version).add(module.source_key()).add(*module.own_binary()).add(context);
}

template <typename Action>
void BuildCache::use(Action action) {
    if (!disk_) return;
    try {
        action();
    } catch (const std::system_error& error) {
        disk_.reset();
        give_up_on_cache(module_, error);
    }
}

Hash BuildCache::entry_key(const KernelCase& kernel) const {
    return Hash(key_).add(case_hash(kernel));
}

std::shared_ptr<const Binary> BuildCache::load_binary(const Hash& content) {
    if (auto known = module_.find_binary(content)) return known;
    std::optional<Bytes> code;
    use([&] { code = disk_->load(content); });
    if (!code) return nullptr;
    auto binary = std::make_shared<const Binary>(std::move(*code));
    if (binary->hash != content) return nullptr;
    module_.remember_binary(binary);
    return binary;
}

template <typename Entry>
std::optional<Entry> BuildCache::load_entry(const Hash& key) {
    std::optional<Bytes> bytes;
    use([&] { bytes = disk_->load(key); });
    try {
        return bytes ? std::optional(fields::decode<Entry>(as_text(*bytes))) : std::nullopt;
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

void BuildCache::load_original_figures(KernelCase& kernel) {
    if (const auto figures = load_entry<Figures>(original_key(kernel))) kernel.before = *figures;
}

void BuildCache::store_original_figures(const KernelCase& kernel) {
    use([&] { disk_->store(original_key(kernel), as_bytes(fields::encode(kernel.before))); });
}

std::optional<log::Race> BuildCache::load_race(const KernelCase& kernel) {
    return load_entry<log::Race>(race_key(kernel));
}

void BuildCache::store_race(const KernelCase& kernel, const log::Race& race) {
    use([&] { disk_->store(race_key(kernel), as_bytes(fields::encode(race))); });
}

bool BuildCache::load(Decision& decision) {
    auto entry = load_entry<CacheEntry>(entry_key(decision.kernel));
    if (!entry || (entry->lacked_worker && !module_.toolchain().worker_cannot_start)) return false;
    std::shared_ptr<const Binary> binary = entry->binary ? load_binary(*entry->binary) : nullptr;
    if (entry->binary && !binary) return false;  // evicted
    std::vector<std::shared_ptr<const Binary>> race_binaries;
    for (const Hash& content : entry->race_binaries) {
        if (!race_binaries.emplace_back(load_binary(content))) return false;
    }
    decision.race_binaries = std::move(race_binaries);
    decision.kernel.race_trials = std::move(entry->race_trials);
    decision.kernel.before = entry->before;
    decision.kernel.trials = std::move(entry->trials);
    decision.kernel.register_pin = std::move(entry->register_pin);
    decision.kernel.simd_dependence = std::move(entry->simd_dependence);
    decision.kernel.lockstep_sign = std::move(entry->lockstep_sign);
    decision.kernel.variables = std::move(entry->variables);
    decision.kernel.arrays = entry->arrays;
    decision.kernel.requires_simd = entry->requires_simd;
    decision.kernel.groups_may_wait = entry->groups_may_wait;
    decision.kernel.has_group_operation = entry->has_group_operation;
    decision.studied = true;
    decision.binary = std::move(binary);
    decision.cache = CacheUse::hit;
    return true;
}

void BuildCache::store(Decision& decision) {
    if (!disk_) return;
    decision.cache = CacheUse::miss;
    const KernelCase& kernel = decision.kernel;
    use([&] {
        const auto binary = decision.binary ? std::optional(decision.binary->hash) : std::nullopt;
        if (binary && std::exchange(stored_binary_, binary) != binary) {
            disk_->store(*binary, decision.binary->code);
        }
        std::vector<Hash> race_binaries;
        for (const std::shared_ptr<const Binary>& each : decision.race_binaries) {
            if (each->hash != binary) disk_->store(each->hash, each->code);
            race_binaries.push_back(each->hash);
        }
        if (std::ranges::any_of(kernel.trials, failure_may_pass) ||
            std::ranges::any_of(kernel.race_trials, failure_may_pass)) {
            return disk_->store(failure_key(kernel), {});
        }
        const CacheEntry entry{kernel.before,
                               kernel.trials,
                               kernel.race_trials,
                               kernel.register_pin,
                               kernel.simd_dependence,
                               kernel.lockstep_sign,
                               kernel.variables,
                               kernel.arrays,
                               kernel.requires_simd,
                               kernel.groups_may_wait,
                               kernel.has_group_operation,
                               module_.toolchain().worker_cannot_start,
                               binary,
                               race_binaries};
        disk_->store(entry_key(kernel), as_bytes(fields::encode(entry)));
    });
}

std::optional<FileLock> BuildCache::try_lease(const KernelCase& kernel, double waited_ms) {
    std::optional<FileLock> lease(std::in_place);
    use([&] {
        // A failure leaves no entry to wait for, and ranks would build one after another.
        if (!disk_->load(failure_key(kernel))) lease = disk_->try_lease(entry_key(kernel));
    });
    std::atomic<bool>& has_stalled = module_.host.other_rank_has_stalled;
    if (lease) return lease;
    // Half of the time, so that the other half is left for building.
    if (!has_stalled && waited_ms < kernel.settings.rebuild.timeout_seconds * 500.0) return lease;
    if (!has_stalled.exchange(true)) {
        module_.note({.level = "warning",
                      .reason = "rank_stalled",
                      .detail = fmt::format("waited {:.1f} s for another process to build this "
                                            "kernel; from now on this one waits for none",
                                            waited_ms / 1e3),
                      .name = kernel.name});
    }
    return FileLock();
}

void pause_for_other_rank() {
    const timespec pause = to_timespec(20);
    nanosleep(&pause, nullptr);
}

}  // namespace zeshim::engine
