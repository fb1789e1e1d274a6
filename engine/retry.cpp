#include "engine/retry.hpp"

#include "base/clock.hpp"
#include "policies/retry.hpp"

namespace zeshim::engine {

bool deserves_retry(Module& module, std::string_view build_log) {
    if (!blames_register_pressure(build_log)) return false;
    const std::shared_ptr<const Program> program = module.program();
    return program && may_retry_large(*program, module.device, module.toolchain().variables,
                                      [&](const std::string& name) {
                                          return module.resolve({&name, 1}).settings;
                                      });
}

std::shared_ptr<const Binary> retry_large(const BuildSite& site) {
    Module& module = site.module;
    const std::shared_ptr<const Program> program = module.program();
    Candidate candidate{.source = whole_source(*program)};
    set_registers(*program, large_registers, candidate.source);

    const Decision first = module.open_decision(program->kernel_names().at(0), {});
    const double deadline_ms = milliseconds() + first.kernel.settings.rebuild.timeout_seconds * 1e3;
    const Attempt attempt = build_candidate(site, first, register_recipe(large_registers),
                                            std::move(candidate), deadline_ms);
    if (attempt.failure) {
        module.note({.level = "info",
                     .reason = "retry_failed",
                     .detail = "the module failed to build with 256 registers too: " +
                               attempt.failure->reason.detail,
                     .error_code = attempt.failure->error_code});
    }
    return attempt.binary;
}

}  // namespace zeshim::engine
