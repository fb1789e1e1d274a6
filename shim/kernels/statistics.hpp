#pragma once

#include <array>
#include <atomic>
#include <string>

#include "formats/log/records.hpp"
#include "shim/driver/level_zero.hpp"

namespace zeshim {

// Which build a launch ran.
enum class Ran : std::uint8_t {
    original,
    rebuild,
    fallback,  // the original, although there is a rebuild
    raced,     // not the static choice during a race, or not the winner after it
};

// The launch counts of one kernel handle. Launches add to the counts with no lock and no
// allocation; a flush takes the counts away and sums them by kernel.
class LaunchStatistics {
public:
    struct Shape {
        GroupSize size;  // written once, before `shapes_used_` covers it
        std::array<std::atomic<std::uint64_t>, 4> counts{};
        std::atomic<std::uint32_t> max_groups = 0;

        std::atomic<std::uint64_t>& count(Ran ran) { return counts[static_cast<std::size_t>(ran)]; }

        // Records a launch's group count, and returns the largest count so far.
        std::uint32_t note_groups(std::uint32_t groups) {
            std::uint32_t most = max_groups;
            while (groups > most && !max_groups.compare_exchange_weak(most, groups)) {
            }
            return std::max(most, groups);
        }
    };

    // `for_group_items` is set for a further search, to the group size that the search is for.
    LaunchStatistics(std::string kernel_id, std::string name,
                     std::optional<std::uint32_t> for_group_items = {});
    ~LaunchStatistics();

    const std::string& kernel_id() const { return kernel_id_; }
    const std::string& name() const { return name_; }

    // Only one thread at a time may call this, just as only one may set a kernel's group size.
    Shape& shape(GroupSize size) noexcept;
    Shape& unlisted_shape() noexcept { return shapes_.front(); }

    std::atomic<std::uint64_t> emulated = 0;
    std::atomic<std::uint32_t> max_local_argument_bytes = 0;
    std::atomic<bool> asked_original_limit = false;
    std::atomic<bool> asked_original_residency = false;

    void add_time(Ran ran, std::uint64_t nanoseconds) noexcept;

private:
    friend class LaunchTotals;

    struct Time {
        std::uint64_t launches = 0;
        std::uint64_t nanoseconds = 0;
    };
    struct Times {
        Time all;
        Time original;
        Time rebuild;
    };

    bool idle() const noexcept;
    void drain_into(log::Launches& totals);
    void clear() noexcept;

    std::array<Shape, 9> shapes_;
    std::atomic<std::uint32_t> shapes_used_ = 1;
    std::atomic<std::uint32_t> max_unlisted_items_ = 0;
    Times times_;  // under tables_lock, so that counts and sums stay in step

    std::string kernel_id_;
    std::string name_;
    std::optional<std::uint32_t> for_group_items_;
    LaunchStatistics* previous_ = nullptr;
    LaunchStatistics* next_ = nullptr;
};

// Logs the launches that have been counted since the last flush.
void flush_launches() noexcept;

// Makes a background thread flush the launches from now on, at growing intervals.
void flush_launches_regularly() noexcept;

}  // namespace zeshim
