#include "policies/rebuild/retry.hpp"

#include <algorithm>

#include "policies/build_options.hpp"
#include "policies/config/spelling.hpp"
#include "policies/rebuild/candidate.hpp"
#include "policies/rebuild/register_sizes.hpp"

namespace zeshim {

bool blames_register_pressure(std::string_view build_log) {
    const std::string log = config::lowered(build_log);
    const auto says = [&](std::string_view words) { return log.find(words) != log.npos; };
    // PTSS is the compiler's short form of "per-thread scratch space".
    return !says("internal compiler error") &&
           (says("scratch space") || says("ptss") || says(" register"));
}

bool may_retry_large(const Program& program, const DeviceInfo& device,
                     const std::function<Settings(const std::string& kernel)>& settings_of) {
    if (program.from_native || program_obstacle(program) ||
        build_options::find_register_pin(program.all_flags(), {})) {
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
