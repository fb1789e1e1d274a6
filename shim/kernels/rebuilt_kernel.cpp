#include "shim/kernels/rebuilt_kernel.hpp"

#include <algorithm>

#include "policies/choice/cost.hpp"
#include "policies/choice/occupancy.hpp"
#include "policies/choice/proposals.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

// A launch or two, as for warming up, are not worth a search.
constexpr std::uint32_t launches_before_a_further_search = 3;
constexpr std::size_t max_further_searches = 3;

bool is_better(const Rebuild& one, const Rebuild& other) {
    return is_better(one.decision().kernel, *one.trial(), *other.trial());
}

LaterChanges changes_allowed_by(std::uint32_t flags) {
    const auto allows = [&](std::uint32_t what) { return flags == 0 || (flags & what) != 0; };
    return {.kernel = (flags & mutable_kernel) != 0,
            .group_size = allows(mutable_group_size),
            .group_count = allows(mutable_group_count),
            .arguments = allows(mutable_arguments)};
}

}  // namespace

void note_unused_rebuild(const ModuleState& module, const std::string& kernel,
                         const std::string& why, std::optional<std::uint32_t> error_code) {
    const log::Note note{.level = "warning",
                         .reason = "rebuild_unused",
                         .detail = "launches run the original: " + why,
                         .module_hash = module.hash,
                         .name = kernel,
                         .error_code = error_code};
    if (runtime().log.is_news(Hash().add(note.reason).add(module.hash).add(kernel))) {
        runtime().log.write(note);
    }
}

RebuiltKernel::RebuiltKernel(ModuleState& module, std::shared_ptr<engine::Search> search,
                             ze_kernel_handle_t original, ze_kernel_flags_t flags,
                             RecordedState& state, FastTarget& fast_target)
    : module_(module),
      original_(original),
      flags_(flags),
      answers_queries_(search->answers_queries()),
      state_(state),
      fast_target_(fast_target),
      is_racing_(search->may_race()) {
    rebuilds_.emplace_back(module_, std::move(search));
    module_.watch(fast_target_);
}

RebuiltKernel::~RebuiltKernel() { module_.forget(fast_target_); }

// From now on setters are not recorded, so nothing recorded may be left to overwrite them.
void RebuiltKernel::retire() noexcept {
    state_.catch_up_original(module_.api, original_);
    may_run_ = false;
    fast_target_ = nullptr;
}

void RebuiltKernel::catch_up_original() noexcept {
    if (OwnWork::in_progress()) return;
    const std::lock_guard guard(lock_);
    state_.catch_up_original(module_.api, original_);
}

void RebuiltKernel::give_up(const std::string& why, std::optional<std::uint32_t> error_code) {
    retire();
    note_unused_rebuild(module_, rebuilds_.front().decision().kernel.name, why, error_code);
}

void RebuiltKernel::check_exposures() {
    const std::uint32_t exposures = module_.exposures();
    if (const auto reason = module_.why_no_sibling(rebuilds_.front().decision().kernel)) {
        return give_up(reason->detail, std::nullopt);
    }
    exposures_checked_ = exposures;
}

RebuiltKernel::Selection RebuiltKernel::select(const LaunchShape& launch) noexcept {
    Selection selection;
    for (Rebuild& each : rebuilds_) {
        if (!each.await()) {
            selection.is_settled = false;
            continue;
        }
        if (&each != &rebuilds_.front() && each.group_items() == launch.group_items)
            selection.searched_for = &each;
        if (!each.takes(launch)) continue;
        // On a tie, the one that was made for this group.
        const Rebuild* best = selection.build;
        if (!best ||
            (selection.searched_for == &each ? !is_better(*best, each) : is_better(each, *best))) {
            selection.build = &each;
        }
    }
    return selection;
}

void RebuiltKernel::search_for_group(const LaunchShape& launch, Selection& selection) {
    const Rebuild& first = rebuilds_.front();
    if (!launch.group_items || selection.searched_for || rebuilds_.size() > max_further_searches ||
        (selection.build && selection.build != &first)) {
        return;
    }
    const auto items = static_cast<std::uint32_t>(*launch.group_items);
    const bool is_awaited = *awaits_group_size_;
    const bool is_unserved = first.trial() && !first.takes({.group_items = items});
    if (!is_awaited && !is_unserved) return;

    engine::Decision opened = first.decision().for_launches_of(items);
    std::shared_ptr<engine::Search> search = module_.known_search(opened);
    if (!search && !is_awaited && ++unserved_launches_ < launches_before_a_further_search) {
        selection.is_settled = false;
        return;
    }
    unserved_launches_ = 0;
    const std::shared_ptr<engine::Module> module = module_.module();
    if (!module) return;
    auto statistics = std::make_shared<LaunchStatistics>(module->kernel_id(opened.kernel.name),
                                                         opened.kernel.name, items);
    if (!search) search = module_.start_search(std::move(opened));
    rebuilds_.emplace_back(module_, std::move(search), std::move(statistics));
    selection = select(launch);
}

RebuiltKernel::Selection RebuiltKernel::make_ready_for(const LaunchShape& launch,
                                                       bool is_launch) noexcept {
    // More than once only where a binary from the cache was refused.
    for (;;) {
        Rebuild& first = rebuilds_.front();
        if (!may_run()) return {};
        if (!first.await()) return {.is_settled = false};
        Selection selection;
        const bool went_well = guarded("loading a rebuild", [&] {
            if (!awaits_group_size_)
                awaits_group_size_ = awaits_group_size(first.decision().kernel);
            if (!first.trial() && !*awaits_group_size_) return retire();
            if (exposures_checked_ != module_.exposures()) check_exposures();
            if (!may_run()) return;
            selection = select(launch);
            if (is_launch && selection.is_settled) search_for_group(launch, selection);
            if (!selection.build || selection.build->kernel()) return;
            if (const auto failure = selection.build->create_kernel(flags_)) {
                give_up(failure->reason.detail, failure->error_code);
            }
        });
        if (!went_well) retire();
        if (may_run() && (!selection.build || selection.build->kernel())) return selection;
    }
}

bool RebuiltKernel::keeps_residency(const Api& api, const Rebuild::Pick& pick,
                                    const LaunchDemands& demands) const noexcept {
    if (!demands.groups) return false;
    const auto limit_of = [&](ze_kernel_handle_t kernel) {
        std::uint32_t groups = 0;
        const ze_result_t result = api.zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups);
        return result == ZE_RESULT_SUCCESS ? std::optional(groups) : std::nullopt;
    };
    Residency residency{limit_of(original_), limit_of(pick.kernel)};
    // A device without cooperative launches, such as dg2, answers 1 for every kernel.
    if (residency.original <= 1U && !demands.cooperative) {
        const LaunchShape launch = state_.shape();
        residency.rebuild =
            resident_groups(module_.device.info, pick.trial->figures,
                            launch.group_items.value_or(0), launch.local_argument_bytes);
    }
    const auto [x, y, z] = *demands.groups;
    return zeshim::keeps_residency(residency, {x, y, z},
                                   demands.cooperative || pick.trial->limits.needs_residency);
}

Choice RebuiltKernel::choose_original(const Selection& selection, bool is_repeatable) noexcept {
    state_.catch_up_original(module_.api, original_);
    // A further search that has found nothing leaves the launch to the first, if that has a build.
    const Rebuild* further = selection.searched_for;
    const Rebuild& first = rebuilds_.front();
    const Rebuild& passed_over = further && (further->trial() || !first.trial()) ? *further : first;
    return {original_, passed_over.trial() ? Ran::fallback : Ran::original,
            selection.is_settled && is_repeatable, &passed_over};
}

bool RebuiltKernel::give_state(const Api& api, ze_kernel_handle_t kernel,
                               const LaunchDemands& demands) noexcept {
    if (kernel == original_) {
        state_.catch_up_original(module_.api, original_);
        return true;
    }
    state_.aim_at(kernel);
    return state_.replay_group_and_settings(api, kernel) &&
           (demands.brings_arguments ? state_.replay_local_arguments(api, kernel)
                                     : state_.replay_arguments(api, kernel));
}

std::optional<Race::Shape> RebuiltKernel::race_shape(const LaunchDemands& demands,
                                                     const LaunchShape& launch) const {
    if (!demands.may_race || !demands.groups || !demands.is_plain() || launch.needs_residency)
        return std::nullopt;
    const GroupSize size = state_.group_size.value.value_or(GroupSize{});
    const auto [x, y, z] = *demands.groups;
    return Race::Shape{{size.x, size.y, size.z}, {x, y, z}, state_.local_argument_bytes()};
}

Choice RebuiltKernel::choose_anew(const Api& api, const LaunchDemands& demands,
                                  LaunchShape launch) noexcept {
    launch.needs_residency = demands.cooperative || residency_is_known_;
    if (demands.mutable_flags) launch.later = changes_allowed_by(*demands.mutable_flags);
    const bool depends_on_state_alone = demands.is_plain() && !launch.needs_residency;
    if (demands.original_only) {
        rebuilds_.front().await();
        return choose_original({}, !may_run());
    }
    const Selection selection = make_ready_for(launch, true);
    if (!selection.build) return choose_original(selection, !may_run() || depends_on_state_alone);

    Rebuild& build = *selection.build;
    const bool may_race = !build.decision().kernel.groups_may_wait;
    const Rebuild::Pick pick =
        build.pick(launch, may_race ? race_shape(demands, launch) : std::nullopt, flags_);
    const bool needs_residency =
        pick.trial && (launch.needs_residency || pick.trial->limits.needs_residency);
    ze_kernel_handle_t kernel = pick.trial ? pick.kernel : original_;
    if (!give_state(api, kernel, demands) ||
        (needs_residency && !keeps_residency(api, pick, demands))) {
        if (pick.turn) build.forfeit(*pick.turn);
        return choose_original(selection, false);
    }
    const Ran ran = pick.trial ? Ran::rebuild : Ran::original;
    return {.kernel = kernel,
            .ran = pick.is_rival ? Ran::rival : ran,
            .is_repeatable =
                selection.is_settled && pick.is_final && depends_on_state_alone && !needs_residency,
            .counted_by = &build,
            .trial = pick.trial,
            .turn = pick.turn};
}

Choice RebuiltKernel::choose(const Api& api, const LaunchDemands& demands) noexcept {
    if (OwnWork::in_progress()) return {original_, Ran::original};
    const std::lock_guard guard(lock_);
    const LaunchShape launch = state_.shape();
    if (settled_ && settled_->group_items == launch.group_items &&
        settled_->local_argument_bytes == launch.local_argument_bytes && demands.is_plain() &&
        suits_fast_path() && give_state(api, settled_->choice.kernel, demands)) {
        return settled_->choice;
    }
    settled_.reset();
    const Choice choice = choose_anew(api, demands, launch);
    is_racing_ = std::ranges::any_of(
        rebuilds_, [](const Rebuild& each) { return each.race() && !each.race()->winner(); });
    if (choice.is_repeatable) settled_ = {launch.group_items, launch.local_argument_bytes, choice};
    return choice;
}

// A group of no items is one that every build takes.
const Rebuild* RebuiltKernel::build_for_queries(std::uint64_t local_argument_bytes) noexcept {
    return make_ready_for({.group_items = 0, .local_argument_bytes = local_argument_bytes}).build;
}

std::optional<GroupSize> RebuiltKernel::suggest_group_size(const Api& api,
                                                           GroupSize items) noexcept {
    if (OwnWork::in_progress()) return std::nullopt;
    const std::lock_guard guard(lock_);
    const Rebuild* build = build_for_queries(state_.shape().local_argument_bytes);
    // Work-items that combine their results would compute others in a group of another size.
    if (!build || build->decision().kernel.has_group_operation) return std::nullopt;
    state_.aim_at(build->kernel());
    std::array<std::uint32_t, 3> group{};
    if (!state_.replay_local_arguments(api, build->kernel()) ||
        api.zeKernelSuggestGroupSize(build->kernel(), items.x, items.y, items.z, &group[0],
                                     &group[1], &group[2]) != ZE_RESULT_SUCCESS) {
        return std::nullopt;
    }
    // The driver knows nothing of moved arrays, and overrates some register sizes.
    group = shrink_group(group, build->trial()->limits.max_group_items);
    return GroupSize{group[0], group[1], group[2]};
}

void RebuiltKernel::answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept {
    const std::lock_guard guard(lock_);
    const ze_kernel_properties_t original = properties;
    const Rebuild* build = build_for_queries(0);
    if (!build) return;
    if (api.zeKernelGetProperties(build->kernel(), &properties) != ZE_RESULT_SUCCESS) {
        properties = original;
        return;
    }
    properties.uuid = original.uuid;
    // Some drivers count the local arguments, which only the original is sure to have.
    properties.localMemSize = original.localMemSize +
                              build->trial()->figures.local_bytes.value_or(0) -
                              build->decision().kernel.before.local_bytes.value_or(0);
    const std::uint32_t limit = build->trial()->limits.max_group_items;
    properties.maxNumSubgroups =
        std::min(properties.maxNumSubgroups, limit / std::max(properties.maxSubgroupSize, 1U));
    if (NumberExtension* largest = find_extension(properties.pNext, stype_kernel_max_group)) {
        largest->number = std::min(largest->number, limit);
    }
}

void RebuiltKernel::answer_residency(const Api& api, std::uint32_t& groups) noexcept {
    const std::lock_guard guard(lock_);
    const Rebuild* build = make_ready_for(state_.shape()).build;
    if (!build) return;
    ze_kernel_handle_t kernel = build->kernel();
    state_.aim_at(kernel);
    std::uint32_t answer = 0;
    if (state_.replay_group_and_settings(api, kernel) &&
        state_.replay_local_arguments(api, kernel) &&
        api.zeKernelSuggestMaxCooperativeGroupCount(kernel, &answer) == ZE_RESULT_SUCCESS) {
        // A launch may yet go to the original.
        groups = std::min(groups, answer);
    }
}

}  // namespace zeshim
