#include "engine/cache.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/clock.hpp"
#include "base/lock.hpp"
#include "base/warning.hpp"
#include "engine/host.hpp"

namespace zeshim::engine {
namespace {

constexpr std::size_t max_memory_bytes = std::size_t{64} << 20;

}  // namespace

bool Cache::is_on_disk() const {
    return host_.settings.cache.enabled && !host_.cache_dir.empty() && !disk_is_unusable_;
}

// A folder that cannot be used costs the process one warning.
template <typename OnDisk, typename InMemory>
auto Cache::use(OnDisk on_disk, InMemory in_memory) {
    try {
        const std::uint64_t max_bytes = std::uint64_t{host_.settings.cache.max_size_mb} << 20;
        if (is_on_disk()) return on_disk(DiskCache(host_.cache_dir, max_bytes));
    } catch (const std::system_error& error) {
        if (!disk_is_unusable_.exchange(true)) {
            warn(fmt::format("no cache: {}", error.what()));
            host_.log_note({.reason = "cache_unusable", .detail = error.what()});
        }
    }
    const std::lock_guard guard(tables_lock);
    return in_memory();
}

std::shared_ptr<const Cache::SharedCaches> Cache::shared(const SharedCaches* stale) {
    std::unique_lock guard(tables_lock);
    if (shared_.get() != stale) return shared_;
    guard.unlock();
    auto opened = std::make_shared<SharedCaches>();
    for (const std::string& dir : host_.settings.cache.shared) opened->emplace_back(dir);
    guard.lock();
    if (shared_.get() != stale) return shared_;
    shared_ = opened;
    guard.unlock();
    if (stale) return opened;
    for (const SharedCache& cache : *opened) {
        for (const SharedCache::Trouble& trouble : cache.troubles())
            host_.log_note({.reason = "shared_cache_unusable", .detail = trouble.detail});
    }
    return opened;
}

// The application may have closed a pack's descriptor, or another node may have replaced the pack.
bool Cache::find_shared(const Hash& key, const SharedCache::Taker& take, SharedUse& use) {
    std::shared_ptr<const SharedCaches> caches;
    for (const bool is_last_try : {false, true}) {
        caches = shared(caches.get());
        try {
            for (const SharedCache& cache : *caches) {
                if (!cache.find(key, take, use.trouble)) continue;
                use.served_by = cache.dir();
                return true;
            }
            break;
        } catch (const std::system_error& error) {
            if (is_last_try) use.trouble = {SharedCache::Trouble::Kind::unusable, error.what()};
        }
    }
    return false;
}

bool Cache::find(const Hash& key, const SharedCache::Taker& take, SharedUse& use) {
    if (find_shared(key, take, use)) return true;
    std::optional<Bytes> own = load(key);
    return own && take(std::move(*own));
}

std::optional<SharedCache::Trouble> Cache::shared_trouble() {
    const std::shared_ptr<const SharedCaches> caches = shared();
    for (const SharedCache& cache : *caches) {
        if (!cache.troubles().empty()) return cache.troubles().front();
    }
    return std::nullopt;
}

std::optional<Bytes> Cache::load(const Hash& key) {
    return use([&](const DiskCache& disk) { return disk.load(key); },
               [&] {
                   const auto found = entries_.find(key.hex());
                   return found == entries_.end() ? std::nullopt : std::optional(found->second);
               });
}

void Cache::store(const Hash& key, ByteView payload) {
    const auto keep_in_memory = [&] {
        oldest_first_.push_back(key.hex());
        Bytes& entry = entries_[key.hex()];
        bytes_ -= std::exchange(entry, Bytes(payload.begin(), payload.end())).size();
        for (bytes_ += payload.size(); bytes_ > max_memory_bytes; oldest_first_.pop_front()) {
            if (const auto oldest = entries_.extract(oldest_first_.front()))
                bytes_ -= oldest.mapped().size();
        }
    };
    use([&](const DiskCache& disk) { disk.store(key, payload); }, keep_in_memory);
}

bool Cache::touch(const Hash& key) {
    if (std::ranges::any_of(*shared(), [&](const SharedCache& cache) { return cache.has(key); }))
        return true;
    return use([&](const DiskCache& disk) { return disk.touch(key); },
               [&] { return entries_.contains(key.hex()); });
}

Cache::Lease Cache::try_lease(const Hash& key) {
    const auto on_disk = [&](const DiskCache& disk) -> Lease {
        std::optional<FileLock> lock = disk.try_lease(key);
        return lock ? std::make_shared<FileLock>(std::move(*lock)) : nullptr;
    };
    // A forked child has none of the threads that hold its parent's leases.
    const std::pair name(getpid(), key.hex());
    bool is_taken = false;
    Lease lease = use(on_disk, [&] {
        is_taken = leases_.insert(name).second;
        return Lease();
    });
    if (!is_taken) return lease;
    return {this, [this, name](const void*) {
                const std::lock_guard guard(tables_lock);
                leases_.erase(name);
            }};
}

Cache::Lease Cache::lease_within(const Hash& key, int milliseconds) {
    constexpr int pause_ms = 2;
    const timespec pause = to_timespec(pause_ms);
    for (int waited = 0; waited < milliseconds; waited += pause_ms) {
        if (Lease lease = try_lease(key)) return lease;
        nanosleep(&pause, nullptr);
    }
    return nullptr;
}

}  // namespace zeshim::engine
