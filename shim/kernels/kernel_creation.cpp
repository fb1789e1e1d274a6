#include "shim/kernels/kernel_creation.hpp"

#include "base/clock.hpp"
#include "engine/code_figures.hpp"
#include "engine/decision_log.hpp"
#include "policies/choice/judgement.hpp"
#include "policies/choice/proposals.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/kernels/kernel_state.hpp"
#include "shim/worker/toolchain.hpp"

namespace zeshim {
namespace {

// Before the search, since a worker's own handle would take as much.
std::optional<Reason> why_no_room(ModuleState& owner, const KernelCase& kernel) {
    const std::uint64_t at_most =
        kernel.before.private_bytes.value_or(0) * private_memory_threads(*kernel.device);
    // Reading the binary, which tells exactly, takes milliseconds.
    if (!why_too_much_memory(kernel, at_most)) return std::nullopt;
    return why_too_much_memory(kernel, owner.handle_memory_bytes(kernel));
}

std::optional<Reason> why_no_search(ModuleState& owner, const engine::Module& module,
                                    const KernelCase& kernel, const ze_kernel_desc_t& descriptor) {
    if (std::optional<Reason> obstacle = module.obstacle()) return obstacle;
    if (descriptor.pNext) {
        return Reason{ReasonCode::unknown_extension, "the kernel's descriptor has one"};
    }
    return why_no_room(owner, kernel);
}

}  // namespace

void adopt_kernel(const std::shared_ptr<ModuleState>& owner, const ze_kernel_desc_t& descriptor,
                  ze_kernel_handle_t kernel) {
    const double start = milliseconds();
    const std::shared_ptr<engine::Module> module = owner->module();
    if (!module) return;
    const std::string name = descriptor.pKernelName;
    const engine::Measurement measured = owner->measure(kernel, name);
    engine::Decision decision = owner->open_decision(name, measured);
    auto state = std::make_unique<KernelState>(owner, kernel, decision, module->kernel_id(name),
                                               measured.argument_count);

    const auto is_open = [&] { return decision.wants_trials() && decision.kernel.trials.empty(); };
    if (is_open()) {
        decision.kernel.obstacle = why_no_search(*owner, *module, decision.kernel, descriptor);
    }
    std::shared_ptr<engine::Search> search;
    if (is_open() || (engine::awaits_reading(decision) &&
                      toolchain_for(owner->api, owner->device).can_read_code())) {
        search = owner->search(decision);
    }
    if (is_open() && decision.kernel.enforced()) state->expect_rebuild(search, descriptor.flags);
    const engine::Decision* earlier = search ? search->decision() : nullptr;
    kernels.insert(kernel, std::move(state));
    raw_handles::note(owner->api, ZEL_HANDLE_KERNEL, kernel);
    flush_launches_regularly();

    if (!search) {
        decision.cost_ms += milliseconds_since(start);
        engine::log_decision(*module, decision);
    } else if (earlier) {
        engine::log_decision(*module,
                             *earlier);  // the log drops it, unless it has begun anew since
    } else if (search->needs_caller()) {
        owner->wait_for(search);
    }
}

}  // namespace zeshim
