#pragma once

#include "engine/kernel_race.hpp"

namespace zeshim::engine {

// One walk over a kernel's builds, for any launch or for those of one group size. It logs its
// decision as it ends. Any thread may call it.
class Search {
public:
    // The module is prepared.
    Search(std::shared_ptr<Module> module, Decision opened, std::size_t place = 0)
        : number(place), module_(std::move(module)), opened_(std::move(opened)) {}

    const Decision& opened() const { return opened_; }
    bool is_over() const { return is_over_ != 0; }
    // These three are for a search that is over. Most have no race, and one build for all sizes.
    const Decision& decision() const { return *decision_; }
    const std::shared_ptr<KernelRace>& race() const { return race_; }
    const SizeRule& size_rule() const { return size_rule_; }

    // Ends the search if the cache has every step of it. Otherwise the log gets the kernel as it
    // stands, in case the process is killed.
    void begin();
    // Only the first call is true, and its caller is to `run` the search.
    bool claim() { return !is_claimed_.exchange(true) && !has_ended_; }
    void run() noexcept;
    // Ends the search with the original, and stops its workers.
    void give_up(ReasonCode why) noexcept;
    void break_off(const std::exception& error) noexcept;
    // Waits until the search is over, but may return early.
    void wait(double most_ms) const;

    // Logs the decision again, which the log leaves out unless it has begun anew since.
    void log_again() const;

    // Such a search outlives its kernel's handles, and the exit waits for it.
    bool is_wanted() const {
        return is_launched || opened_.kernel.settings.rebuild.finish_unlaunched;
    }

    const std::size_t number;  // among its kernel's searches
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
    std::atomic<bool> has_ended_ = false;     // its workers are to stop
    std::atomic<std::uint32_t> is_over_ = 0;  // its decision is there, and is in the log
    Repeat repeat_ = Repeat::left_out;        // a pending record needs its sequel
    std::shared_ptr<const Decision> decision_ = std::make_shared<const Decision>(opened_);
    std::shared_ptr<KernelRace> race_;
    SizeRule size_rule_{decision_->kernel};
};

}  // namespace zeshim::engine
