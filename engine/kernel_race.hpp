#pragma once

#include <atomic>
#include <map>

#include "engine/decision.hpp"
#include "engine/module.hpp"
#include "engine/race_store.hpp"
#include "engine/size_choice.hpp"
#include "policies/choice/race.hpp"

namespace zeshim::engine {

// The races between the builds of one search, one for each size class that fills the device. Each
// goes on from what the cache holds. When no more launches can come, the kernel's record is written
// with the winners in it. Any thread may call it.
class KernelRace {
public:
    // Returns null if the kernel has no race. `repeat` is for the kernel's record.
    static std::shared_ptr<KernelRace> start(std::shared_ptr<Module> module,
                                             std::shared_ptr<const Decision> decision,
                                             Repeat repeat);

    KernelRace(std::shared_ptr<Module> module, std::shared_ptr<const Decision> decision);
    ~KernelRace() { break_off(); }

    // For a launch that the static choice takes. `timed` is empty if it cannot be timed.
    SizeChoice next(const LaunchShape& launch, const LaunchSize& size,
                    const std::optional<Race::Launch>& timed);
    // Comes once for each turn that was to be timed, with no time if that was lost.
    void report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns);
    // Takes out a build that cannot run.
    void withdraw(const Trial& build);
    // No more launches are expected. Any that come run the leaders.
    void break_off() noexcept;

private:
    struct SizeClass {
        RaceStore store;
        std::size_t loaded_times = 0;
        Race race;
        log::Race record;  // it has no outcome while the race goes on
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

    Lock lock_;  // for all below
    std::map<std::uint64_t, SizeClass> classes_;
    std::optional<log::Race> unraced_;  // for the launches that needed no race, or could have none
    Race::Contenders withdrawn_;
    bool has_ended_ = false;
};

// Comes at exit, so that every kernel that races has its record, and its times in the cache.
void break_off_races() noexcept;

}  // namespace zeshim::engine
