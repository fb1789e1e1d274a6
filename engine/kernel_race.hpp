#pragma once

#include "engine/module.hpp"
#include "policies/choice/contenders.hpp"
#include "policies/choice/race.hpp"

namespace zeshim::engine {

// The race between the builds of one search. It begins with the cache's verdict, if there is one,
// and ends by writing the kernel's record with the winner in it. Any thread may call it.
class KernelRace {
public:
    // Returns null if the kernel has no race. `repeat` is for the kernel's record.
    static std::shared_ptr<KernelRace> start(std::shared_ptr<Module> module,
                                             std::shared_ptr<const Decision> decision,
                                             Repeat repeat);

    KernelRace(std::shared_ptr<Module> module, std::shared_ptr<const Decision> decision);
    ~KernelRace() { break_off(); }

    bool is_over() const { return is_over_; }

    struct Turn {
        const Trial* build = nullptr;  // null for the original
        bool is_raced = false;  // it is not the static choice or, once there is one, the winner
        bool is_final = false;  // the race is over
        std::optional<log::RaceTime> to_time;
    };
    // For a launch that the static choice takes. `shape` is empty if the launch cannot be timed.
    Turn next(const LaunchShape& launch, const std::optional<Race::Shape>& shape);
    // Comes once for each turn that was to be timed, with no time if that was lost.
    void report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns);
    // The build cannot run.
    void withdraw(const Trial& build);
    // No more launches will come.
    void break_off() noexcept;

private:
    const KernelCase& kernel() const { return decision_->kernel; }
    std::uint32_t number_of(const Trial* build) const;
    log::Race blank_record() const;
    Hash cache_key() const;
    bool recall_verdict();
    void publish(const log::Race& record);
    void publish_if_over();

    const std::shared_ptr<Module> module_;
    const std::shared_ptr<const Decision> decision_;
    const std::vector<const Trial*> contenders_;
    const std::uint32_t static_choice_;
    const pid_t process_;
    Repeat repeat_ = Repeat::left_out;
    std::atomic<bool> is_over_ = false;

    Lock lock_;  // for these three
    Race race_;
    bool has_had_launches_ = false;
    std::uint32_t winner_;  // written before `is_over_`, and never after
};

// At exit, so that every kernel that races has its record.
void break_off_races() noexcept;

}  // namespace zeshim::engine
