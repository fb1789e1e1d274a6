#include "engine/kernel.hpp"

#include <mutex>

#include "engine/host.hpp"
#include "formats/native/fingerprint.hpp"
#include "policies/choice/cost.hpp"
#include "policies/choice/judgement.hpp"

namespace zeshim::engine {
namespace {

std::uint32_t group_items_of(const Search& search) {
    return search.opened().kernel.launch_group_items;
}

const Trial* build_that_takes(const Search& search, const LaunchShape& launch) {
    const KernelCase& kernel = search.decision().kernel;
    return kernel.chosen() && takes(kernel, *kernel.chosen(), launch) ? kernel.chosen() : nullptr;
}

}  // namespace

Kernel::Kernel(std::shared_ptr<Scheduler> scheduler, std::shared_ptr<Module> module,
               Decision opened)
    : scheduler_(std::move(scheduler)), module_(std::move(module)) {
    opened.original_binary = module_->original().hash;
    opened.original_code = native::code_fingerprint(module_->original().code, opened.kernel.name);
    searches_.front() = std::make_shared<Search>(module_, std::move(opened));
    scheduler_->start(searches_.front());
}

bool Kernel::add_handle() {
    if (!first_search().is_over() && !is_of_this_process()) return false;
    const std::lock_guard guard(lock_);
    if (!is_dropped_) ++handles_;
    return !is_dropped_;
}

void Kernel::remove_handle() noexcept {
    Search& search = first_search();
    std::unique_lock guard(lock_);
    if (--handles_ != 0 || search.is_over() || search.is_wanted() || !is_of_this_process()) return;
    is_dropped_ = true;
    guard.unlock();
    search.give_up(ReasonCode::not_launched);
}

// Returns whether the search is over.
bool Kernel::await(const std::shared_ptr<Search>& search) {
    const KernelCase& kernel = search->opened().kernel;
    if (!search->is_over() && kernel.settings.rebuild.wait == Wait::launch &&
        is_of_this_process()) {
        const std::uint64_t start_ns = nanoseconds_since_epoch();
        scheduler_->wait(search);
        module_->host.log_span(span_since(start_ns, "wait", module_->kernel_id(kernel.name)));
    }
    return search->is_over();
}

bool Kernel::may_have_builds() {
    if (!await(searches_.front())) return true;
    const Decision& first = first_search().decision();
    return first.kernel.chosen() || first.awaits_group_size;
}

Kernel::Answer Kernel::build_for_query(const LaunchShape& launch) {
    Answer answer{&first_search()};
    for (const std::shared_ptr<Search>& search : searches()) {
        if (!await(search)) {
            answer.is_settled = false;
            continue;
        }
        const KernelCase& kernel = search->decision().kernel;
        const bool is_own =
            group_items_of(*search) != 0 && group_items_of(*search) == launch.group_items;
        const Trial* build = build_that_takes(*search, launch);
        if (!build) {
            // A further search that has found nothing leaves the launch to one that has a build.
            if (is_own && !answer.build &&
                (kernel.chosen() || !answer.search->decision().kernel.chosen()))
                answer.search = search.get();
        } else if (!answer.build || (is_own ? !is_better(kernel, *answer.build, *build)
                                            : is_better(kernel, *build, *answer.build))) {
            answer.search = search.get();
            answer.build = build;
        }
    }
    return answer;
}

Kernel::Answer Kernel::build_for_launch(const LaunchShape& launch) {
    const Answer answer = build_for_query(launch);
    const Search& first = first_search();
    if (!answer.is_settled || !launch.group_items || (answer.build && answer.search != &first))
        return answer;
    const auto items = static_cast<std::uint32_t>(*launch.group_items);
    if (!first.decision().needs_search_for(items)) return answer;
    search_for(items);
    return build_for_query(launch);
}

void Kernel::search_for(std::uint32_t group_items) {
    const std::lock_guard guard(lock_);
    const auto is_for_them = [&](const auto& each) { return group_items_of(*each) == group_items; };
    if (count_ == searches_.size() || std::ranges::any_of(searches(), is_for_them)) return;
    if (!is_of_this_process()) return;
    auto search = std::make_shared<Search>(
        module_, first_search().decision().reopened_for(group_items), count_);
    search->is_launched = true;
    scheduler_->start(search);
    searches_.at(count_) = std::move(search);
    ++count_;
}

bool Kernel::may_be_racing() const {
    return first_search().opened().kernel.settings.rebuild.select != Select::by_cost;
}

}  // namespace zeshim::engine
