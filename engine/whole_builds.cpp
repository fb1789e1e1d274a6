#include "engine/whole_builds.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "engine/dumps.hpp"
#include "policies/build_options.hpp"
#include "policies/candidate.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/config/spelling.hpp"
#include "policies/variable_pins.hpp"

namespace zeshim::engine {
namespace {

// After any other error a second build would only repeat its messages, or its crash.
bool blames_register_pressure(std::string_view build_log) {
    const std::string log = config::lowered(build_log);
    if (log.find("internal compiler error") != log.npos) return false;
    // A warning about registers can stand beside any other error.
    return std::ranges::any_of(config::lines_of(log), [](std::string_view line) {
        const auto says = [&](std::string_view words) { return line.find(words) != line.npos; };
        // PTSS is the compiler's short form of "per-thread scratch space".
        return !says("warning") && (says("scratch space") || says("ptss") || says(" register"));
    });
}

bool may_all_go_large(const Module& module, const Program& program, const Toolchain& toolchain) {
    if (program.from_native || program_obstacle(program) ||
        build_options::find_register_pin(program.all_flags(), {}) ||
        variable_pins::find_register_pin(toolchain.variables, {})) {
        return false;
    }
    const std::vector<std::string> names = program.kernel_names();
    return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
        KernelCase kernel = module.open_decision(name, {}).kernel;
        kernel.study.register_pin = program.find_kernel(name)->kernel->register_pin;
        return kernel.enforced() && may_go_large(kernel);
    });
}

}  // namespace

JobResult build_whole(Module& module, Toolchain& toolchain, ModuleSource source) {
    const auto settings = module.resolve({}).settings.rebuild;
    if (!settings.compile) return {Failure{{ReasonCode::not_cached, "rebuild.compile is false"}}};
    const double timeout_ms = settings.timeout_seconds * 1e3;
    try {
        return toolchain.worker->run({.source = std::move(source), .site = Site::own_gpu},
                                     {milliseconds() + timeout_ms});
    } catch (const NoWorker& error) {
        return {Failure{{ReasonCode::no_worker, error.what()}}};
    }
}

Bytes retry_large(Module& module, Toolchain& toolchain, std::string_view build_log) {
    const auto program = blames_register_pressure(build_log) ? module.program() : nullptr;
    if (!program || !may_all_go_large(module, *program, toolchain)) return {};
    const std::string kernel = program->kernel_names().at(0);
    const Resolution policy = module.resolve({&kernel, 1});
    const Recipe recipe = register_recipe(large_registers);
    ModuleSource source = make_candidate(*program, kernel, Extent::module, {}, recipe).source;
    dump_if_asked(module, policy.settings, policy.rules, source, recipe.label());
    JobResult result = build_whole(module, toolchain, std::move(source));
    if (result.failure) {
        module.note({.level = "info",
                     .reason = "retry_failed",
                     .detail = "the module failed to build with 256 registers too: " +
                               result.failure->reason.detail,
                     .error_code = result.failure->error_code});
    }
    return std::move(result.binary);
}

}  // namespace zeshim::engine
