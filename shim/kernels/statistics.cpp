#include "shim/kernels/statistics.hpp"

#include <pthread.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "shim/runtime.hpp"

namespace zeshim {
namespace {

constexpr std::size_t max_listed_groups = 32;
// Destroyed kernels wait for the next flush, up to this many different ones.
constexpr std::size_t max_waiting_kernels = 1024;

std::uint32_t items(GroupSize size) { return size.x * size.y * size.z; }

}  // namespace

// The live statistics, and the sums that are still to be written. All of it is under tables_lock.
class LaunchTotals {
public:
    using Sums =
        std::map<std::tuple<std::string, std::optional<std::uint32_t>>, log::Launches, std::less<>>;

    static void link(LaunchStatistics& added) noexcept {
        added.next_ = std::exchange(first, &added);
        if (added.next_) added.next_->previous_ = &added;
    }

    static void unlink(LaunchStatistics& removed) noexcept {
        (removed.previous_ ? removed.previous_->next_ : first) = removed.next_;
        if (removed.next_) removed.next_->previous_ = removed.previous_;
    }

    // Returns how many kernels are waiting.
    static std::size_t collect(LaunchStatistics& statistics) {
        if (statistics.idle()) return 0;
        if (!waiting) waiting = new Sums;
        const auto key = std::tie(statistics.kernel_id_, statistics.for_group_items_);
        auto found = waiting->find(key);
        if (found == waiting->end()) {
            log::Launches fresh{.kernel_id = statistics.kernel_id_,
                                .name = statistics.name_,
                                .for_group_items = statistics.for_group_items_};
            fresh.groups.reserve(max_listed_groups + 1);
            found = waiting->emplace(key, std::move(fresh)).first;
        }
        statistics.drain_into(found->second);
        return waiting->size();
    }

    static std::unique_ptr<Sums> take_all() {
        const std::lock_guard guard(tables_lock);
        for (LaunchStatistics* each = first; each; each = each->next_) collect(*each);
        return std::unique_ptr<Sums>(std::exchange(waiting, nullptr));
    }

    static void clear() noexcept {
        for (LaunchStatistics* each = first; each; each = each->next_) each->clear();
        delete std::exchange(waiting, nullptr);
    }

private:
    static constinit inline LaunchStatistics* first = nullptr;
    static constinit inline Sums* waiting = nullptr;
};

LaunchStatistics::LaunchStatistics(std::string kernel_id, std::string name,
                                   std::optional<std::uint32_t> for_group_items)
    : kernel_id_(std::move(kernel_id)), name_(std::move(name)), for_group_items_(for_group_items) {
    // The parent reports what was counted before a fork.
    static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, [] { pthread_atfork(nullptr, nullptr, LaunchTotals::clear); });
    const std::lock_guard guard(tables_lock);
    LaunchTotals::link(*this);
}

LaunchStatistics::~LaunchStatistics() {
    std::size_t waiting = 0;
    guarded("keeping launch statistics", [&] {
        const std::lock_guard guard(tables_lock);
        LaunchTotals::unlink(*this);
        waiting = LaunchTotals::collect(*this);
    });
    if (waiting >= max_waiting_kernels) flush_launches();
}

LaunchStatistics::Shape& LaunchStatistics::shape(GroupSize size) noexcept {
    const std::uint32_t used = shapes_used_.load(std::memory_order_relaxed);
    for (std::uint32_t i = 1; i < used; ++i) {
        if (shapes_[i].size == size) return shapes_[i];
    }
    if (used == shapes_.size()) {
        max_unlisted_items_ = std::max(max_unlisted_items_.load(), items(size));
        return unlisted_shape();
    }
    shapes_[used].size = size;
    shapes_used_.store(used + 1, std::memory_order_release);
    return shapes_[used];
}

void LaunchStatistics::add_time(Ran ran, std::uint64_t nanoseconds) noexcept {
    const auto add_to = [&](Time& time) {
        ++time.launches;
        time.nanoseconds += nanoseconds;
    };
    const std::lock_guard guard(tables_lock);
    add_to(times_.all);
    if (ran != Ran::raced) add_to(ran == Ran::rebuild ? times_.rebuild : times_.original);
}

bool LaunchStatistics::idle() const noexcept {
    const auto unused = [](const Shape& each) {
        return std::ranges::all_of(each.counts, [](const auto& count) { return count == 0; });
    };
    return times_.all.launches == 0 && emulated == 0 &&
           std::all_of(shapes_.begin(), shapes_.begin() + shapes_used_, unused);
}

void LaunchStatistics::drain_into(log::Launches& totals) {
    for (Shape& each : std::span(shapes_).first(shapes_used_)) {
        const std::uint64_t rebuilt = each.count(Ran::rebuild).exchange(0);
        const std::uint64_t fallbacks = each.count(Ran::fallback).exchange(0);
        const std::uint64_t raced = each.count(Ran::raced).exchange(0);
        const std::uint64_t all =
            each.count(Ran::original).exchange(0) + rebuilt + fallbacks + raced;
        if (all == 0) continue;
        totals.launches += all;
        totals.rebuilt_launches += rebuilt;
        totals.fallback_launches += fallbacks;
        totals.raced_launches += raced;
        totals.max_group_items =
            std::max({totals.max_group_items, items(each.size), max_unlisted_items_.load()});
        // Needs no memory: the list has its room from the start.
        log::add_group(totals.groups, {each.size.x, each.size.y, each.size.z, all, each.max_groups},
                       max_listed_groups);
    }
    totals.emulated_launches += emulated.exchange(0);
    totals.max_local_argument_bytes =
        std::max(totals.max_local_argument_bytes, max_local_argument_bytes.load());
    totals.asked_group_limit |= asked_original_limit;
    totals.asked_group_count |= asked_original_residency;
    const Times times = std::exchange(times_, {});
    totals.timed_launches += times.all.launches;
    totals.device_time_ns += times.all.nanoseconds;
    totals.original_timed_launches += times.original.launches;
    totals.original_device_time_ns += times.original.nanoseconds;
    totals.rebuilt_timed_launches += times.rebuild.launches;
    totals.rebuilt_device_time_ns += times.rebuild.nanoseconds;
}

void LaunchStatistics::clear() noexcept {
    if (idle()) return;  // spares the child a copy of the page
    for (Shape& each : shapes_) std::ranges::fill(each.counts, 0);
    emulated = 0;
    times_ = {};
}

void flush_launches() noexcept {
    // Held while writing too, so that the process does not end between taking and writing.
    static constinit Lock flushing;
    guarded("writing launch statistics", [&] {
        const std::lock_guard guard(flushing);
        LogFile& log = runtime().log;
        const auto sums = LaunchTotals::take_all();
        if (!sums || !log.enabled()) return;
        std::string lines;
        for (const auto& [id, launches] : *sums) lines += log.line(launches);
        log.write_lines(lines, LogFile::Room::reserve);
    });
}

}  // namespace zeshim
