#pragma once

#include <array>

#include "engine/scheduler.hpp"

namespace zeshim::engine {

// One kernel of one module, shared by all of its handles. It owns the searches, and through them
// the builds, the races and the log's records. The first search knows no launch; a group size that
// its build does not serve gets a further search. Any thread may call a Kernel.
class Kernel {
public:
    static constexpr std::size_t max_searches = 4;

    // Starts the first search, and counts one handle. The module must be prepared.
    Kernel(std::shared_ptr<Scheduler> scheduler, std::shared_ptr<Module> module, Decision opened);

    // Returns false if the kernel's work was dropped, so that the handle needs a new Kernel.
    bool add_handle();
    // Removing the last handle drops the search of a kernel that was never launched.
    void remove_handle() noexcept;
    void note_launch() noexcept { first_search().is_launched = true; }

    Search& first_search() const { return *searches_.front(); }
    bool is_of_this_process() const { return scheduler_->is_of_this_process(); }

    struct Answer {
        const Search* search = nullptr;  // the search whose record counts the launch
        const Trial* build = nullptr;    // null for the original
        bool is_settled = true;          // no search is under way
    };

    // The next three functions wait for searches, if rebuild.wait says so. This one returns false
    // once it is certain that every launch runs the original.
    bool may_have_builds();
    // Returns the best build that takes the launch, by its figures.
    Answer build_for_query(const LaunchShape& launch);
    // Like `build_for_query`, but first runs a further search if the launch's groups need one.
    Answer build_for_launch(const LaunchShape& launch);

    // Returns whether a launch may find a race going on.
    bool may_be_racing() const;

private:
    std::span<const std::shared_ptr<Search>> searches() const { return {searches_.data(), count_}; }
    bool await(const std::shared_ptr<Search>& search);
    void search_for(std::uint32_t group_items);

    const std::shared_ptr<Scheduler> scheduler_;
    const std::shared_ptr<Module> module_;
    std::atomic<std::size_t> count_ = 1;  // of `searches_`; raised only after a search is set

    Lock lock_;  // for changing the members below
    std::array<std::shared_ptr<Search>, max_searches> searches_;
    std::size_t handles_ = 1;
    bool is_dropped_ = false;
};

}  // namespace zeshim::engine
