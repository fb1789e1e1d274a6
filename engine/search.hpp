#pragma once

#include "engine/kernel_race.hpp"

namespace zeshim::engine {

// One walk over a kernel's builds, for all launches or for the launches of one group size. A search
// logs its decision as it ends, or leaves that to its race. Any thread may call a Search.
class Search {
public:
    // The module must be prepared.
    Search(std::shared_ptr<Module> module, Decision opened, std::size_t place = 0)
        : number(place), module_(std::move(module)), opened_(std::move(opened)) {}

    const Decision& opened() const { return opened_; }
    bool is_over() const { return is_over_ != 0; }
    // The next three functions are for a search that is over. Most searches have no race, and one
    // build for all launch sizes.
    const Decision& decision() const { return *decision_; }
    const std::shared_ptr<KernelRace>& race() const { return race_; }
    const SizeRule& size_rule() const { return size_rule_; }

    // Ends the search if the cache has every step of it. Otherwise the log gets a pending record of
    // the kernel, in case the process is killed.
    void begin();
    // Returns true only to the first caller, and only if the search has not ended. That caller must
    // `run` the search.
    bool claim() { return !is_claimed_.exchange(true) && !has_ended_; }
    void run() noexcept;
    // Ends the search with the original, and stops its workers.
    void give_up(ReasonCode why) noexcept;
    void break_off(const std::exception& error) noexcept;
    // Waits until the search is over, but may return early.
    void wait(double most_ms) const;

    // Logs the decision again. The log leaves it out as a repeat unless the log has begun anew.
    void log_again() const;

    // A wanted search outlives its kernel's handles, and the process waits for it at exit.
    bool is_wanted() const {
        return is_launched || opened_.kernel.settings.rebuild.finish_unlaunched;
    }

    const std::size_t number;  // the index among the kernel's searches
    std::atomic<bool> is_launched = false;
    std::atomic<bool> has_announced_wait = false;

private:
    Decision walk(Decision decision, std::optional<Deadline> deadline) const;
    Decision decide(std::optional<Deadline> deadline) const;
    Deadline deadline_from_now() const;
    void note_shortfalls(const Decision& decision) const;
    template <typename Decide>
    void end(Decide decide) noexcept;

    const std::shared_ptr<Module> module_;
    const Decision opened_;
    std::atomic<bool> is_claimed_ = false;
    std::atomic<bool> has_ended_ = false;     // tells the workers to stop
    std::atomic<std::uint32_t> is_over_ = 0;  // set once the decision is made and logged
    Repeat repeat_ = Repeat::left_out;        // a pending record needs a final one after it
    std::shared_ptr<const Decision> decision_ = std::make_shared<const Decision>(opened_);
    std::shared_ptr<KernelRace> race_;
    SizeRule size_rule_{decision_->kernel};
};

}  // namespace zeshim::engine
