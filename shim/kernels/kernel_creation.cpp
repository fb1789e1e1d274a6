#include "shim/kernels/kernel_creation.hpp"

#include "base/clock.hpp"
#include "engine/decision_log.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/kernels/kernel_handle.hpp"
#include "shim/worker/toolchain.hpp"

namespace zeshim {

void adopt_kernel(const std::shared_ptr<ModuleHandle>& owner, const ze_kernel_desc_t& descriptor,
                  ze_kernel_handle_t kernel) {
    const double start = milliseconds();
    const std::shared_ptr<engine::Module> module = owner->module();
    const std::string name = descriptor.pKernelName;
    // OpenMP's runtime creates all that the module lists, the symbol table too.
    if (!module || name == native::symbol_table_name) return;
    const engine::Measurement measured = owner->measure(kernel, name);
    engine::Decision decision = module->open_decision(name, measured);
    decision.rescued_from = owner->rescued_from;
    auto handle = std::make_unique<KernelHandle>(owner, kernel, decision, module->kernel_id(name),
                                                 measured.argument_count);
    if (decision.wants_trials()) decision.kernel.obstacle = module->obstacle();
    if (decision.wants_trials() && descriptor.pNext)
        decision.kernel.obstacle = {ReasonCode::unknown_extension,
                                    "the kernel's descriptor has one"};
    const bool needs_search =
        decision.wants_trials() ||
        (decision.wants_reading() && !toolchain_for(owner->api, owner->device).decoder.empty());
    decision.cost_ms = milliseconds_since(start);
    if (needs_search) handle->attach(owner->kernel_for(decision), descriptor.flags);
    kernels.insert(kernel, std::move(handle));
    raw_handles::note(owner->api, ZEL_HANDLE_KERNEL, kernel);
    flush_launches_regularly();
    if (!needs_search) engine::log_decision(*module, decision);
}

}  // namespace zeshim
