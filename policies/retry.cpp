#include "policies/retry.hpp"

#include <algorithm>

#include "policies/build_options.hpp"
#include "policies/candidate.hpp"
#include "policies/choice/register_sizes.hpp"
#include "policies/config/spelling.hpp"
#include "policies/variable_pins.hpp"

namespace zeshim {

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

bool may_retry_large(const Program& program, const DeviceInfo& device,
                     std::span<const std::string> variables,
                     const std::function<Settings(const std::string& kernel)>& settings_of) {
    if (program.from_native || program_obstacle(program) ||
        build_options::find_register_pin(program.all_flags(), {}) ||
        variable_pins::find_register_pin(variables, {})) {
        return false;
    }
    const std::vector<std::string> names = program.kernel_names();
    return !names.empty() && std::ranges::all_of(names, [&](const std::string& name) {
        const KernelCase kernel{.settings = settings_of(name),
                                .device = &device,
                                .register_pin = program.find_kernel(name)->kernel->register_pin};
        return kernel.enforced() && may_go_large(kernel);
    });
}

}  // namespace zeshim
