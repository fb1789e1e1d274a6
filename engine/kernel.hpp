#pragma once

#include <array>

#include "engine/scheduler.hpp"

namespace zeshim::engine {

// One kernel of one module, which all of its handles share. It owns the searches, and through them
// the builds, the races and the log's records. The first search knows no launch. Groups that its
// build does not serve get a further one. Any thread may call it.
class Kernel {
public:
    static constexpr std::size_t max_searches = 4;

    // Starts the first search, and counts one handle. The module is prepared.
    Kernel(std::shared_ptr<Scheduler> scheduler, std::shared_ptr<Module> module, Decision opened);

    // Returns false if the kernel's work was dropped, so that the handle needs a new Kernel.
    bool add_handle();
    // With the last handle goes the search for a kernel that was never launched.
    void remove_handle() noexcept;
    void note_launch() noexcept { first_search().is_launched = true; }

    Search& first_search() const { return *searches_.front(); }
    bool is_of_this_process() const { return scheduler_->is_of_this_process(); }

    struct Answer {
        const Search* search = nullptr;  // whose record counts the launch
        const Trial* build = nullptr;    // null for the original
        bool is_settled = true;          // no search is under way
    };

    // These wait for searches, if rebuild.wait says so.
    // Returns false once it is certain that every launch runs the original.
    bool may_have_builds();
    // Returns the best build that takes the launch, by its figures.
    Answer build_for_query(const LaunchShape& launch);
    // The same, after a further search if the launch's groups need one.
    Answer build_for_launch(const LaunchShape& launch);

    // Whether a launch may find a race going on.
    bool may_be_racing() const;

private:
    std::span<const std::shared_ptr<Search>> searches() const { return {searches_.data(), count_}; }
    bool await(const std::shared_ptr<Search>& search);
    void search_for(std::uint32_t group_items);

    const std::shared_ptr<Scheduler> scheduler_;
    const std::shared_ptr<Module> module_;
    std::atomic<std::size_t> count_ = 1;  // of the searches, each of which is set before it counts

    Lock lock_;  // for adding to these two
    std::array<std::shared_ptr<Search>, max_searches> searches_;
    std::size_t handles_ = 1;
    bool is_dropped_ = false;
};

}  // namespace zeshim::engine
