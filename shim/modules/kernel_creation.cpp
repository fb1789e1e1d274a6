#include "shim/modules/kernel_creation.hpp"

#include <fmt/core.h>

#include "base/clock.hpp"
#include "policies/rebuild/search.hpp"
#include "shim/launch/kernel_state.hpp"
#include "shim/modules/sibling_search.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim {
namespace {

std::string kernel_id(const ModuleState& module, const std::string& name) {
    const DeviceInfo& device = module.device.info;
    return Hash(module.source_key).add(device.pci_id).add(device.ip_version).add(name).short_hex();
}

void describe_rescue(ze_result_t first_error, log::Kernel& record) {
    record.decision = "rebuilt";
    record.reason = "build_failed_at_default";
    record.detail =
        fmt::format("the application's build failed with {:#x}; the whole module is large",
                    static_cast<std::uint32_t>(first_error));
    record.build = Recipe{.registers = large_registers}.label();
    record.method = "module";
    record.error_code = first_error;
    record.before = {};
    record.applied = true;
}

log::Kernel describe(const ModuleState& module, const Decision& decision) {
    const DeviceInfo& device = module.device.info;
    log::Kernel record{.kernel_id = kernel_id(module, decision.kernel.name),
                       .name = decision.kernel.name,
                       .module_hash = module.hash,
                       .device = device.family,
                       .device_name = device.name,
                       .device_id = device.pci_id,
                       .driver_version = device.driver_version,
                       .rules = decision.rules,
                       .cache = decision.cache,
                       .spill_rounded = decision.spill_rounded};
    describe_decision(decision.kernel, record);
    if (decision.studied) record.simd_fixed = decision.kernel.simd_dependence.has_value();
    if (best_trial(decision.kernel)) {
        record.method = decision.whole_module ? "module" : "sibling";
        record.applied = decision.whole_module && decision.enforced();
    }
    if (module.first_error) describe_rescue(*module.first_error, record);
    return record;
}

// Gives up a rebuild at the last moment.
void withdraw(log::Kernel& record, const char* decision, Reason reason) {
    record.decision = decision;
    record.reason = std::move(reason.code);
    record.detail = std::move(reason.detail);
    record.build = Recipe{}.label();
    record.method.reset();
    record.after = record.before;
}

Owned<ze_kernel_handle_t> create_rebuilt(const ModuleState& module, const Decision& decision,
                                         const ze_kernel_desc_t& descriptor, log::Kernel& record) {
    if (!decision.sibling) return nullptr;
    if (descriptor.pNext) {
        withdraw(record, "skipped", {"unknown_extension", "the kernel's descriptor has one"});
    } else if (module.data_exposed) {
        withdraw(record, "skipped", exposed_data_reason());
    } else {
        try {
            auto kernel = decision.sibling->built.create_kernel(record.name, descriptor.flags);
            record.applied = true;
            return kernel;
        } catch (const DriverError& error) {
            record.error_code = error.code;
            withdraw(record, "kept", {"build_failed", error.what()});
        }
    }
    return nullptr;
}

void write_log(const Decision& decision, const log::Kernel& record) {
    LogFile& log = runtime().log;
    Hash key;
    key.add(record.kernel_id).add(record.driver_version).add(record.reason).add(record.build);
    if (!log.is_news(key)) return;
    std::string lines;
    for (const Trial& trial : decision.kernel.trials) {
        log::Candidate candidate = describe_trial(decision.kernel, trial);
        candidate.kernel_id = record.kernel_id;
        lines += log.line(candidate);
    }
    log.write_lines(lines + log.line(record));
}

// A healthy kernel's decision is quick to make again, so it goes to `passing` and is not kept.
const Decision& decide(ModuleState& module, const std::string& name, ze_kernel_handle_t kernel,
                       Decision& passing) {
    const auto known = module.decisions.find(name);
    if (known != module.decisions.end()) return known->second;

    passing = module.open_decision(name, module.built->measure(kernel, name));
    if (!needs_attention(passing.kernel) || module.first_error) return passing;

    const Decision* searched = nullptr;
    if (guarded("rebuilding a kernel", [&] { searched = &search_sibling(module, passing); })) {
        return *searched;
    }
    passing.kernel.obstacle = Reason{"internal_error", "the rebuild broke off; a note says why"};
    return passing;
}

}  // namespace

void adopt_kernel(const std::shared_ptr<ModuleState>& module, const ze_kernel_desc_t& descriptor,
                  ze_kernel_handle_t& kernel) {
    const std::lock_guard guard(module->lock);
    if (!module->built) return;
    const double start = milliseconds();
    Decision passing;
    const Decision& decision = decide(*module, descriptor.pKernelName, kernel, passing);
    log::Kernel record = describe(*module, decision);
    Owned<ze_kernel_handle_t> rebuilt = create_rebuilt(*module, decision, descriptor, record);

    ze_kernel_handle_t handle = rebuilt ? rebuilt.get() : kernel;
    auto state = std::make_unique<KernelState>(module, decision, record, handle, kernel);
    KernelState& registered = *state;
    kernels.insert(handle, std::move(state));
    if (rebuilt) {
        registered.own_original();
        kernel = rebuilt.release();
    }

    registered.note_raw_handles();
    flush_launches_regularly();
    record.cost_ms = decision.earlier_cost_ms + milliseconds_since(start);
    write_log(decision, record);
}

}  // namespace zeshim
