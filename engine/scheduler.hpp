#pragma once

#include <list>

#include "engine/search.hpp"

namespace zeshim::engine {

// What becomes of the searches that a launch would wait for.
enum class AtExit : bool { wait, give_up };

// Runs a process's searches on threads of its own: as many as there are free cores, and one for
// each search that a caller waits for. Each search logs its decision as it ends. No thread outlives
// the work, and none calls the application's driver.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
public:
    // 0 follows the free cores.
    explicit Scheduler(std::uint32_t max_workers) : max_workers_(static_cast<int>(max_workers)) {}

    // Returns at once. The module is prepared. A decision that the cache has filled in is only
    // logged.
    std::shared_ptr<Search> start(std::shared_ptr<Module> module, Decision opened,
                                  Cached cached = Cached::trusted);

    // False for a search that a forked child has inherited, which will never end there.
    bool owns(const Search& search) const { return search.scheduler_ == this; }

    // Until the search is over. It builds on `own_backend` if no worker can start.
    void wait(const std::shared_ptr<Search>& search, Backend& own_backend);

    // Ends every search, after a wait of at most one timeout.
    void finish_all(AtExit searches = AtExit::wait) noexcept;

private:
    using Phase = Search::Phase;
    using Searches = std::vector<std::shared_ptr<Search>>;

    static Phase idle_phase(const Search& search);
    int spare_cores(int freed) const;
    std::shared_ptr<Search> claim_next(int freed_cores);
    bool claim(Search& search, Phase from);
    void claim_companions(Searches& batch);
    void dispatch(int freed_cores);
    void start_thread(const std::shared_ptr<Search>& search) noexcept;
    void work(std::shared_ptr<Search> search) noexcept;
    void advance(const std::shared_ptr<Search>& search, Backend* own_backend) noexcept;
    void run_batch(Searches& batch, Backend* own_backend);
    void release(Search& search) noexcept;
    void break_off(Search& search, const std::exception& error) noexcept;
    void end(Search& search, std::optional<ReasonCode> cut_short) noexcept;

    const int max_workers_;
    std::atomic<int> threads_ = 0;
    Lock lock_;
    std::list<std::shared_ptr<Search>> open_;  // oldest first
};

}  // namespace zeshim::engine
