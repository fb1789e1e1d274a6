#include "shim/launch/mutable_commands.hpp"

#include "shim/launch/kernel_state.hpp"
#include "shim/runtime/runtime.hpp"

namespace zeshim::mutable_commands {
namespace {

constinit HandleMap<std::uint32_t, 8> announced;
// After a failure to note a command, any launch may be a mutable one.
constinit std::atomic<bool> lost_track = false;

}  // namespace

void announce(ze_command_list_handle_t list, std::uint32_t flags) noexcept {
    take(list);
    ++launch_alerts;
    if (!guarded("noting a mutable command",
                 [&] { announced.insert(list, std::make_unique<std::uint32_t>(flags)); })) {
        lost_track = true;
    }
}

std::optional<std::uint32_t> take(ze_command_list_handle_t list) noexcept {
    if (launch_alerts.load(std::memory_order_relaxed) == 0) return std::nullopt;
    if (const auto flags = announced.extract(list)) {
        --launch_alerts;
        return *flags;
    }
    return lost_track ? std::optional(mutable_kernel) : std::nullopt;
}

}  // namespace zeshim::mutable_commands
