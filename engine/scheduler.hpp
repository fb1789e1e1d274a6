#pragma once

#include <cmath>
#include <list>

#include "base/clock.hpp"
#include "engine/search.hpp"

namespace zeshim::engine {

// What happens at exit to the searches of kernels that were launched.
enum class AtExit : bool { wait, give_up };

// Runs a process's searches on threads of its own: as many as the free cores allow, and one for
// each search that a caller waits for. No thread outlives the work, and none calls the
// application's driver.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
public:
    // With 0, the number of workers follows the free cores.
    explicit Scheduler(std::uint32_t max_workers) : max_workers_(static_cast<int>(max_workers)) {}

    // Returns false in a forked child, where none of this scheduler's searches will ever end.
    bool is_of_this_process() const { return process_ == getpid(); }

    // Returns without waiting for a build. A search whose steps are all cached is over by then.
    void start(const std::shared_ptr<Search>& search);
    // Returns once the search is over.
    void wait(const std::shared_ptr<Search>& search) {
        wait_until(search, milliseconds(), HUGE_VAL);
    }
    // Ends every search, after a wait of at most one timeout.
    void finish_all(AtExit searches) noexcept;

private:
    bool has_room(int freed_cores) const;
    std::shared_ptr<Search> claim_next(int freed_cores);
    void start_thread(const std::shared_ptr<Search>& search) noexcept;
    void wait_until(const std::shared_ptr<Search>& search, double since_ms, double until_ms);

    const int max_workers_;
    const pid_t process_ = getpid();
    std::atomic<int> threads_ = 0;
    Lock lock_;
    std::list<std::shared_ptr<Search>> open_;  // oldest first; some may be over
};

}  // namespace zeshim::engine
