#include "shim/launch/mutable_commands.hpp"

#include "base/handle_map.hpp"
#include "shim/driver/raw_handles.hpp"
#include "shim/runtime.hpp"

namespace zeshim::mutable_commands {
namespace {

constinit HandleMap<std::uint32_t, 8> announced;
constinit std::atomic<bool> lost_track = false;

}  // namespace

void announce(ze_command_list_handle_t list, std::uint32_t flags) noexcept {
    list = raw_handles::wrapped(list);  // a call by extension address has the other form
    take(list);
    ++waiting;
    if (!guarded("noting a mutable command",
                 [&] { announced.insert(list, std::make_unique<std::uint32_t>(flags)); })) {
        lose_track();
    }
}

void lose_track() noexcept {
    ++waiting;
    lost_track = true;
}

std::optional<std::uint32_t> take_waiting(ze_command_list_handle_t list) noexcept {
    if (const auto flags = announced.extract(list)) {
        --waiting;
        return *flags;
    }
    return lost_track ? std::optional(mutable_kernel) : std::nullopt;
}

}  // namespace zeshim::mutable_commands
