// The part of KernelHandle that picks a build for a launch or a query, and makes it ready.

#include <algorithm>

#include "policies/choice/occupancy.hpp"
#include "shim/kernels/kernel_handle.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

LaterChanges changes_allowed_by(std::uint32_t flags) {
    const auto allows = [&](std::uint32_t what) { return flags == 0 || (flags & what) != 0; };
    return {.kernel = (flags & mutable_kernel) != 0,
            .group_size = allows(mutable_group_size),
            .group_count = allows(mutable_group_count),
            .arguments = allows(mutable_arguments)};
}

}  // namespace

void Choice::forfeit_turn() noexcept {
    if (!turn) return;
    guarded("racing builds", [&] { search->race()->report(*turn, std::nullopt); });
    turn.reset();
}

KernelHandle::Ready KernelHandle::ready_for(const LaunchShape& launch, Asker asker) noexcept {
    Ready ready;
    const auto prepare = [&] {
        if (!kernel_->may_have_builds()) return retire_rebuild();
        const engine::Search& first = kernel_->first_search();
        if (const std::uint32_t exposures = module_->exposures();
            exposures != exposures_checked_ && first.is_over()) {
            if (auto reason = module_->why_no_sibling(first.decision().kernel))
                return give_up_rebuild({std::move(*reason)});
            exposures_checked_ = exposures;
        }
        ready = {asker == Asker::launch ? kernel_->build_for_launch(launch)
                                        : kernel_->build_for_query(launch)};
        // The search may have ended only after the look at the exposures.
        if (ready.build && exposures_checked_ != module_->exposures()) {
            ready = {{.is_settled = false}};
            return;
        }
        const KernelCase& opened = ready.search->opened().kernel;
        if (auto& own = further_statistics_.at(ready.search->number);
            !own && ready.search != &first) {
            own = std::make_shared<LaunchStatistics>(statistics_->kernel_id(), opened.name,
                                                     opened.launch_group_items);
            own->asked_original_limit = statistics_->asked_original_limit.load();
        }
        if (!ready.build) return;
        const auto loaded = loaded_.kernel_of(*module_, opened, *ready.build, flags_);
        if (const auto* failure = std::get_if<engine::Failure>(&loaded))
            return give_up_rebuild(*failure);
        ready.kernel = std::get<ze_kernel_handle_t>(loaded);
    };
    if (may_run_rebuild() && !guarded("loading a rebuild", prepare)) retire_rebuild();
    return may_run_rebuild() ? ready : Ready{};
}

bool KernelHandle::keeps_residency(const Api& api, const Choice& choice,
                                   const LaunchDemands& demands) const noexcept {
    if (!demands.groups) return false;
    const auto limit_of = [&](ze_kernel_handle_t kernel) {
        std::uint32_t groups = 0;
        const ze_result_t result = api.zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups);
        return result == ZE_RESULT_SUCCESS ? std::optional(groups) : std::nullopt;
    };
    Residency residency{limit_of(original_), limit_of(choice.kernel)};
    // A device without cooperative launches, such as dg2, answers 1 for every kernel.
    if (residency.original <= 1U && !demands.cooperative) {
        const LaunchShape launch = state_.shape();
        residency.rebuild =
            resident_groups(module_->device.info, choice.build->figures,
                            launch.group_items.value_or(0), launch.local_argument_bytes);
    }
    const auto [x, y, z] = *demands.groups;
    return zeshim::keeps_residency(residency, {x, y, z},
                                   demands.cooperative || choice.build->limits.needs_residency);
}

Choice KernelHandle::choose_original(const engine::Search* search, bool is_repeatable) noexcept {
    state_.catch_up_original(module_->api, original_);
    if (!search) search = &kernel_->first_search();
    const bool has_rebuild = search->is_over() && search->decision().applied();
    return {original_, has_rebuild ? Ran::fallback : Ran::original, is_repeatable, search};
}

bool KernelHandle::give_state(const Api& api, ze_kernel_handle_t kernel,
                              const LaunchDemands& demands) noexcept {
    if (kernel == original_) {
        state_.catch_up_original(module_->api, original_);
        return true;
    }
    state_.aim_at(kernel);
    return state_.replay_group_and_settings(api, kernel) &&
           (demands.brings_arguments ? state_.replay_local_arguments(api, kernel)
                                     : state_.replay_arguments(api, kernel));
}

// A build that holds fewer groups at once must not be tried on a launch whose groups may wait.
std::optional<Race::Launch> KernelHandle::race_launch(const LaunchDemands& demands,
                                                      const LaunchShape& launch,
                                                      const KernelCase& kernel,
                                                      const LaunchSize& size) const {
    if (demands.prospect == TimingProspect::untimed || !demands.is_plain() ||
        launch.needs_residency || kernel.study.groups_may_wait)
        return std::nullopt;
    const GroupSize group = state_.group_size.value.value_or(GroupSize{});
    const auto [x, y, z] = *demands.groups;
    const Hash shape = Hash().add(group.x).add(group.y).add(group.z).add(x).add(y).add(z).add(
        state_.local_argument_bytes());
    return Race::Launch{static_cast<std::uint32_t>(shape.low()), size.items(),
                        demands.prospect == TimingProspect::timed_and_kept};
}

// The choice is the static one. It stays so if only the device will know the launch's size, or if
// the build for that size cannot be loaded.
void KernelHandle::choose_by_size(Choice& choice, const LaunchDemands& demands,
                                  const LaunchShape& launch) {
    const KernelCase& kernel = choice.search->decision().kernel;
    const bool may_repeat = std::exchange(choice.is_repeatable, false);
    choice.sizes.emplace();
    if (!demands.groups) return;
    const std::uint64_t usual_items =
        kernel.required_group_items.value_or(kernel.before.simd.value_or(1));
    const LaunchSize size{std::max<std::uint64_t>(launch.group_items.value_or(usual_items), 1),
                          total_groups(*demands.groups)};
    engine::KernelRace* const race = choice.search->race().get();
    const engine::SizeChoice turn =
        race ? race->next(launch, size, race_launch(demands, launch, kernel, size))
             : choice.search->size_rule().choose(launch, size);
    choice.is_repeatable = may_repeat && turn.holds_for;
    choice.sizes = turn.holds_for.value_or(GroupRange{});
    choice.turn = turn.to_time;
    const auto loaded =
        turn.build ? loaded_.kernel_of(*module_, kernel, *turn.build, flags_) : original_;
    if (const auto* failure = std::get_if<engine::Failure>(&loaded)) {
        choice.forfeit_turn();
        if (race) race->withdraw(*turn.build);
        if (race && turn.holds_for) choice.ran = Ran::raced;
        return warn("rival_unused",
                    turn.build->recipe.label() + " cannot be loaded: " + failure->reason.detail,
                    failure->error_code);
    }
    choice.kernel = std::get<ze_kernel_handle_t>(loaded);
    choice.build = turn.build;
    if (turn.is_raced || !turn.build) choice.ran = turn.is_raced ? Ran::raced : Ran::original;
}

Choice KernelHandle::choose_anew(const Api& api, const LaunchDemands& demands,
                                 LaunchShape launch) noexcept {
    launch.needs_residency = demands.cooperative || residency_is_known_;
    if (demands.mutable_flags) launch.later = changes_allowed_by(*demands.mutable_flags);
    if (demands.original_only) {
        if (may_run_rebuild())
            guarded("waiting for a rebuild", [&] { kernel_->may_have_builds(); });
        return choose_original(nullptr, !may_run_rebuild());
    }
    const Ready ready = ready_for(launch, Asker::launch);
    const bool is_repeatable = ready.is_settled && demands.is_plain() && !launch.needs_residency;
    if (!ready.kernel) return choose_original(ready.search, is_repeatable || !may_run_rebuild());

    Choice choice{ready.kernel, Ran::rebuild, is_repeatable, ready.search, ready.build};
    if ((ready.search->race() || ready.search->size_rule().applies()) &&
        !guarded("choosing by size", [&] { choose_by_size(choice, demands, launch); }))
        choice.forfeit_turn();
    const bool needs_residency =
        choice.build && (launch.needs_residency || choice.build->limits.needs_residency);
    if (!give_state(api, choice.kernel, demands) ||
        (needs_residency && !keeps_residency(api, choice, demands))) {
        choice.forfeit_turn();
        return choose_original(ready.search, false);
    }
    choice.is_repeatable &= !needs_residency;
    return choice;
}

Choice KernelHandle::choose(const Api& api, const LaunchDemands& demands) noexcept {
    if (!kernel_) return {original_, original_counts_as_, true};
    if (OwnWork::in_progress()) return {original_, Ran::original};
    kernel_->note_launch();
    if (kernel_->first_search().opened().rescued_from)
        return {original_, original_counts_as_, true};
    const std::lock_guard guard(choice_lock_);
    const LaunchShape launch = state_.shape();
    const auto holds_for_size = [&](const std::optional<GroupRange>& sizes) {
        return !sizes || (demands.groups && sizes->contains(total_groups(*demands.groups)));
    };
    if (cached_ && holds_for_size(cached_->choice.sizes) &&
        cached_->group_items == launch.group_items &&
        cached_->local_argument_bytes == launch.local_argument_bytes && demands.is_plain() &&
        suits_fast_path() && give_state(api, cached_->choice.kernel, demands)) {
        return cached_->choice;
    }
    cached_.reset();
    const Choice choice = choose_anew(api, demands, launch);
    if (choice.is_repeatable) cached_ = {launch.group_items, launch.local_argument_bytes, choice};
    return choice;
}

bool KernelHandle::answers_queries() const {
    return kernel_->first_search().opened().kernel.settings.rebuild.queries == Queries::rebuilt;
}

std::optional<GroupSize> KernelHandle::suggest_group_size(const Api& api,
                                                          GroupSize items) noexcept {
    if (!may_run_rebuild() || OwnWork::in_progress()) return std::nullopt;
    const std::lock_guard state_guard(state_lock);
    const std::lock_guard guard(choice_lock_);
    // A group of no items is one that every build takes.
    const Ready ready = ready_for({0, state_.shape().local_argument_bytes}, Asker::query);
    // Work-items that combine their results would compute others in a group of another size.
    if (!ready.kernel || ready.search->decision().kernel.study.has_group_operation)
        return std::nullopt;
    state_.aim_at(ready.kernel);
    std::array<std::uint32_t, 3> group{};
    if (!state_.replay_local_arguments(api, ready.kernel) ||
        api.zeKernelSuggestGroupSize(ready.kernel, items.x, items.y, items.z, &group[0], &group[1],
                                     &group[2]) != ZE_RESULT_SUCCESS) {
        return std::nullopt;
    }
    // The driver knows nothing of moved arrays, and overrates some register sizes.
    group = shrink_group(group, ready.build->limits.max_group_items);
    return GroupSize{group[0], group[1], group[2]};
}

void KernelHandle::answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept {
    if (!may_run_rebuild()) return;
    if (!answers_queries()) {
        // DPC++ and Triton read the properties of every kernel, and its limit only by the
        // extension.
        const Language language = kernel_->first_search().opened().language;
        const bool always_reads = language == Language::sycl || language == Language::triton;
        if (!always_reads || find_extension(properties.pNext, stype_kernel_max_group)) {
            statistics_->asked_original_limit = true;
        }
        return;
    }
    const std::lock_guard state_guard(state_lock);
    const std::lock_guard guard(choice_lock_);
    const ze_kernel_properties_t original = properties;
    const Ready ready = ready_for({.group_items = 0}, Asker::query);
    if (!ready.kernel) return;
    if (api.zeKernelGetProperties(ready.kernel, &properties) != ZE_RESULT_SUCCESS) {
        properties = original;
        return;
    }
    properties.uuid = original.uuid;
    // Some drivers count the local arguments, which only the original is sure to have.
    properties.localMemSize = original.localMemSize + ready.build->figures.local_bytes.value_or(0) -
                              ready.search->decision().kernel.before.local_bytes.value_or(0);
    const std::uint32_t limit = ready.build->limits.max_group_items;
    properties.maxNumSubgroups =
        std::min(properties.maxNumSubgroups, limit / std::max(properties.maxSubgroupSize, 1U));
    if (NumberExtension* largest = find_extension(properties.pNext, stype_kernel_max_group)) {
        largest->number = std::min(largest->number, limit);
    }
}

// This is a query, so it may run beside launches.
void KernelHandle::answer_residency(const Api& api, std::uint32_t& groups) noexcept {
    if (!may_run_rebuild()) return;
    residency_is_known_ = true;
    fast_target_ = nullptr;
    if (!answers_queries()) {
        statistics_->asked_original_residency = true;
        return;
    }
    const std::lock_guard state_guard(state_lock);
    const std::lock_guard guard(choice_lock_);
    ze_kernel_handle_t kernel = ready_for(state_.shape(), Asker::query).kernel;
    if (!kernel) return;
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
