#pragma once

#include <sys/types.h>

#include "engine/search.hpp"
#include "policies/choice/contenders.hpp"
#include "policies/choice/race.hpp"

namespace zeshim {

// The race between the builds of one search, which all handles of its kernel share. It begins with
// the cache's verdict, if there is one, and ends in the log and the cache. Any thread may call it.
class KernelRace {
public:
    // For a search that is over. Null if its kernel has no race.
    static std::shared_ptr<KernelRace> start(std::shared_ptr<engine::Module> module,
                                             std::shared_ptr<const engine::Search> search);

    KernelRace(std::shared_ptr<engine::Module> module, std::shared_ptr<const engine::Search> search,
               std::vector<Entrant> entrants);
    KernelRace(const KernelRace&) = delete;
    KernelRace& operator=(const KernelRace&) = delete;
    ~KernelRace() { break_off(); }

    const std::vector<Entrant>& entrants() const { return entrants_; }
    std::uint32_t static_choice() const { return static_choice_; }
    // An index into the entrants. Empty while the race goes on.
    std::optional<std::uint32_t> winner() const {
        return is_over_ ? std::optional(winner_) : std::nullopt;
    }

    // As those of `Race`.
    Race::Turn next(const std::optional<Race::Shape>& shape, Race::Contenders takers);
    void report(const log::RaceTime& turn, std::optional<std::uint64_t> time_ns);
    void withdraw(std::uint32_t contender);
    // No more launches will come.
    void break_off() noexcept;

private:
    const KernelCase& kernel() const { return search_->decision()->kernel; }
    log::Race blank_record() const;
    void recall_verdict();
    void publish_if_over();

    const std::shared_ptr<const engine::Search> search_;
    const std::vector<Entrant> entrants_;
    const std::uint32_t static_choice_;
    const pid_t process_;
    std::atomic<bool> is_over_ = false;

    Lock lock_;  // for these three
    std::shared_ptr<engine::Module> module_;
    Race race_;
    std::uint32_t winner_;  // written before `is_over_`, and never after
};

// At exit, so that every race has its record.
void break_off_races() noexcept;

}  // namespace zeshim
