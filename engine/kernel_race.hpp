#pragma once

#include <atomic>
#include <map>

#include "engine/decision.hpp"
#include "engine/module.hpp"
#include "engine/race_store.hpp"
#include "engine/size_choice.hpp"
#include "policies/choice/race.hpp"

namespace zeshim::engine {

// The races between the builds of one search, one race for each size class that fills the device.
// Each race continues from what the cache holds. When no more launches can come, the kernel's
// record is written with the winners in it. Any thread may call a KernelRace.
class KernelRace {
public:
    // Returns null if the kernel has no race. `repeat` says whether the kernel's record is written
    // even if it repeats an earlier one.
    static std::shared_ptr<KernelRace> start(std::shared_ptr<Module> module,
                                             std::shared_ptr<const Decision> decision,
                                             Repeat repeat);

    KernelRace(std::shared_ptr<Module> module, std::shared_ptr<const Decision> decision);
    ~KernelRace() { break_off(); }

    // Chooses the build for a launch, which the static choice must be able to take. `timed` is
    // empty if the launch cannot be timed.
    SizeChoice next(const LaunchShape& launch, const LaunchSize& size,
                    const std::optional<Race::Launch>& timed);
    // Must be called once for each turn that was to be timed. `time_ns` is empty if it was lost.
    void report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns);
    // Takes a build that cannot run out of all races.
    void withdraw(const Trial& build);
    // Ends the races and writes the kernel's record. A launch that still comes runs the leader of
    // its size class.
    void break_off() noexcept;

private:
    struct SizeClass {
        RaceStore store;
        std::size_t loaded_times = 0;
        Race race;
        log::Race record;  // has no outcome while the race goes on
        std::uint32_t winner = 0;

        bool is_over() const { return !record.outcome.empty(); }
    };

    const KernelCase& kernel() const { return decision_->kernel; }
    std::uint32_t number_of(const Trial* build) const;
    log::Race blank_record(std::uint64_t from_items) const;
    Hash cache_key(std::uint64_t size_class) const;
    SizeClass& open(std::uint64_t size_class, std::uint64_t from_items);
    bool adopt(SizeClass& sized, StoredRace stored);
    void publish(SizeClass& sized, StoredRace ended);
    void publish_if_over(SizeClass& sized);
    SizeChoice without_race(RaceOutcome why, GroupRange range);

    const std::shared_ptr<Module> module_;
    const std::shared_ptr<const Decision> decision_;
    const std::vector<const Trial*> contenders_;
    const std::uint32_t static_choice_;
    const pid_t process_;
    Repeat repeat_ = Repeat::left_out;

    Lock lock_;  // for the members below
    std::map<std::uint64_t, SizeClass> classes_;
    std::optional<log::Race> unraced_;  // for the launches that needed no race, or could have none
    Race::Contenders withdrawn_;
    bool has_ended_ = false;
};

// Ends all races at exit, so that every racing kernel gets its record, and its times are cached.
void break_off_races() noexcept;

}  // namespace zeshim::engine
