#include "shim/kernels/rebuilt_kernel.hpp"

#include <algorithm>

#include "policies/rebuild/judgement.hpp"
#include "shim/runtime/raw_handles.hpp"
#include "shim/runtime/runtime.hpp"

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

RebuiltKernel::RebuiltKernel(ModuleState& module, std::shared_ptr<engine::Search> search,
                             ze_kernel_handle_t original, ze_kernel_flags_t flags,
                             RecordedState& state, FastTarget& fast_target)
    : module_(module),
      original_(original),
      flags_(flags),
      answers_queries_(search->answers_queries()),
      state_(state),
      fast_target_(fast_target),
      search_(std::move(search)) {
    module_.watch(fast_target_);
}

RebuiltKernel::~RebuiltKernel() {
    module_.forget(fast_target_);
    if (kernel_) raw_handles::forget(kernel_.get());
}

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

bool RebuiltKernel::await_decision() noexcept {
    if (chosen_) return true;
    if (search_->launch_waits() && !search_->decision()) {
        guarded("waiting for a rebuild", [&] { module_.wait_for(search_); });
    }
    const engine::Decision* decision = search_->decision();
    if (!decision) return false;
    chosen_ = decision->kernel.chosen();
    if (!chosen_) retire();
    return true;
}

void RebuiltKernel::give_up(const std::string& why, std::optional<std::uint32_t> error_code) {
    retire();
    const log::Note note{.level = "warning",
                         .reason = "rebuild_unused",
                         .detail = "launches run the original: " + why,
                         .module_hash = module_.hash,
                         .name = search_->decision()->kernel.name,
                         .error_code = error_code};
    if (runtime().log.is_news(Hash().add(note.reason).add(module_.hash).add(*note.name))) {
        runtime().log.write(note);
    }
}

void RebuiltKernel::check_exposures() {
    const std::uint32_t exposures = module_.exposures();
    if (const auto reason = module_.why_no_sibling(search_->decision()->kernel)) {
        return give_up(reason->detail, std::nullopt);
    }
    exposures_checked_ = exposures;
}

void RebuiltKernel::create_kernel() {
    const engine::Decision& decision = *search_->decision();
    const std::uint64_t bytes = chosen_->handle_memory_bytes;
    const std::uint64_t total = module_.device.added_memory_bytes += bytes;
    std::unique_ptr<Device, GiveBack> memory(&module_.device, {bytes});
    if (const auto excess = why_too_much_memory(decision.kernel, bytes == 0 ? 0 : total)) {
        return give_up(excess->detail, std::nullopt);
    }
    try {
        sibling_ = module_.load_sibling(*decision.binary);
        kernel_ = BuiltModule(module_.api, module_.device.info, sibling_->get())
                      .create_kernel(decision.kernel.name, flags_);
    } catch (const DriverError& error) {
        if (sibling_ || decision.cache != engine::CacheUse::hit)
            return give_up(error.what(), error.code);
        search_ = module_.search_again(search_);
        chosen_ = nullptr;
        return;
    }
    memory_ = std::move(memory);
    raw_handles::note(module_.api, ZEL_HANDLE_KERNEL, kernel_.get());
}

bool RebuiltKernel::make_ready_for(const LaunchShape& launch) noexcept {
    // More than once only where a binary from the cache was refused.
    while (await_decision() && may_run()) {
        if (may_run() && exposures_checked_ != module_.exposures() &&
            !guarded("checking a variable", [&] { check_exposures(); })) {
            retire();
        }
        if (!may_run() || !fits(chosen_->limits, launch)) break;
        if (kernel_) return true;
        if (!guarded("loading a rebuild", [&] { create_kernel(); })) retire();
    }
    return false;
}

bool RebuiltKernel::keeps_residency(const Api& api, const LaunchDemands& demands) const noexcept {
    if (!demands.groups) return false;
    const auto limit_of = [&](ze_kernel_handle_t kernel) {
        std::uint32_t groups = 0;
        const ze_result_t result = api.zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups);
        return result == ZE_RESULT_SUCCESS ? std::optional(groups) : std::nullopt;
    };
    const auto [x, y, z] = *demands.groups;
    return zeshim::keeps_residency({limit_of(original_), limit_of(kernel_.get())}, {x, y, z},
                                   demands.cooperative);
}

Choice RebuiltKernel::choose_original(bool is_repeatable) noexcept {
    const bool is_over = chosen_ || !may_run();
    state_.catch_up_original(module_.api, original_);
    return {original_, chosen_ ? Ran::fallback : Ran::original, is_over && is_repeatable};
}

Choice RebuiltKernel::choose(const Api& api, const LaunchDemands& demands) noexcept {
    if (OwnWork::in_progress()) return {original_, Ran::original};
    const std::lock_guard guard(lock_);
    LaunchShape launch = state_.shape();
    launch.needs_residency = demands.cooperative || residency_is_known_;
    if (demands.mutable_flags) launch.later = changes_allowed_by(*demands.mutable_flags);

    const bool depends_on_state_alone = demands.is_plain() && !launch.needs_residency;
    if (demands.original_only) await_decision();
    if (demands.original_only || !make_ready_for(launch)) {
        return choose_original(!may_run() || depends_on_state_alone);
    }
    ze_kernel_handle_t kernel = kernel_.get();
    const bool has_state = state_.replay_group_and_settings(api, kernel) &&
                           (demands.brings_arguments ? state_.replay_local_arguments(api, kernel)
                                                     : state_.replay_arguments(api, kernel));
    if (!has_state || (launch.needs_residency && !keeps_residency(api, demands))) {
        return choose_original(false);
    }
    return {kernel, Ran::rebuild, depends_on_state_alone};
}

std::optional<GroupSize> RebuiltKernel::suggest_group_size(const Api& api,
                                                           GroupSize items) noexcept {
    if (OwnWork::in_progress()) return std::nullopt;
    const std::lock_guard guard(lock_);
    LaunchShape launch = state_.shape();
    launch.group_items = 1;
    std::array<std::uint32_t, 3> group{};
    if (!make_ready_for(launch) || !state_.replay_local_arguments(api, kernel_.get()) ||
        api.zeKernelSuggestGroupSize(kernel_.get(), items.x, items.y, items.z, &group[0], &group[1],
                                     &group[2]) != ZE_RESULT_SUCCESS) {
        return std::nullopt;
    }
    // The driver knows nothing of moved arrays, and overrates some register sizes.
    group = shrink_group(group, chosen_->limits.max_group_items);
    return GroupSize{group[0], group[1], group[2]};
}

void RebuiltKernel::answer_properties(const Api& api, ze_kernel_properties_t& properties) noexcept {
    const std::lock_guard guard(lock_);
    const ze_kernel_properties_t original = properties;
    if (!make_ready_for({.group_items = 1})) return;
    if (api.zeKernelGetProperties(kernel_.get(), &properties) != ZE_RESULT_SUCCESS) {
        properties = original;
        return;
    }
    properties.uuid = original.uuid;
    // Some drivers count the local arguments, which only the original is sure to have.
    properties.localMemSize = original.localMemSize + chosen_->figures.local_bytes.value_or(0) -
                              search_->decision()->kernel.before.local_bytes.value_or(0);
    const std::uint32_t limit = chosen_->limits.max_group_items;
    properties.maxNumSubgroups =
        std::min(properties.maxNumSubgroups, limit / std::max(properties.maxSubgroupSize, 1U));
    if (NumberExtension* largest = find_extension(properties.pNext, stype_kernel_max_group)) {
        largest->number = std::min(largest->number, limit);
    }
}

void RebuiltKernel::answer_residency(const Api& api, std::uint32_t& groups) noexcept {
    const std::lock_guard guard(lock_);
    std::uint32_t answer = 0;
    if (make_ready_for(state_.shape()) && state_.replay_group_and_settings(api, kernel_.get()) &&
        state_.replay_local_arguments(api, kernel_.get()) &&
        api.zeKernelSuggestMaxCooperativeGroupCount(kernel_.get(), &answer) == ZE_RESULT_SUCCESS) {
        // A launch may yet go to the original.
        groups = std::min(groups, answer);
    }
}

}  // namespace zeshim
