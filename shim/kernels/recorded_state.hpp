#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "formats/signature.hpp"
#include "policies/launch_fit.hpp"
#include "shim/driver/api.hpp"

namespace zeshim {

// Images and samplers that the application has destroyed. A recorded one may be among them.
constinit inline std::atomic<std::uint32_t> destroyed_argument_handles = 0;

// One thing that a setter sets.
template <typename Value>
struct Recorded {
    void set(const Value& given) {
        value = given;
        is_new = true;
    }

    std::optional<Value> value;
    bool is_new = false;  // to the rebuild's kernel
};

// What the application has set on one kernel handle. The original has it all already; this record
// brings it to the rebuild, whenever that comes to run.
class RecordedState {
public:
    explicit RecordedState(std::uint32_t argument_count) : argument_count_(argument_count) {}

    std::uint32_t argument_count() const { return argument_count_; }

    // False if there is no memory for it.
    bool set_argument(std::uint32_t index, const Argument& declared, std::size_t size,
                      const void* value) noexcept;
    bool set_local_argument(std::uint32_t index, std::size_t size) noexcept;
    // The driver may keep a part of what it refuses, so until it is set again only the original
    // has it for certain.
    bool doubt_argument(std::uint32_t index) noexcept;
    bool group_size_is_in_doubt = false;

    std::uint32_t local_argument_bytes() const { return local_bytes_; }
    LaunchShape shape() const;

    // Each is false if the kernel may not be launched with what it has then.
    bool replay_group_and_settings(const Api& api, ze_kernel_handle_t kernel) noexcept;
    bool replay_arguments(const Api& api, ze_kernel_handle_t kernel) noexcept;
    bool replay_local_arguments(const Api& api, ze_kernel_handle_t kernel) noexcept;

    Recorded<GroupSize> group_size;
    Recorded<GroupSize> global_offset;
    Recorded<ze_kernel_indirect_access_flags_t> indirect_access;
    Recorded<ze_cache_config_flags_t> cache_config;
    Recorded<ze_scheduling_hint_exp_flags_t> scheduling_hint;

private:
    struct Slot {
        Bytes value;
        std::size_t size = 0;  // as the driver is to be told
        ArgumentKind kind = ArgumentKind::unknown;
        bool is_null = false;
        bool is_new = false;
        bool is_in_doubt = false;
        std::uint32_t handles_destroyed_before = 0;
    };

    Slot* slot(std::uint32_t index) noexcept;
    bool replay(const Api& api, ze_kernel_handle_t kernel, std::uint32_t index) noexcept;

    std::uint32_t argument_count_;
    std::vector<Slot> arguments_;  // empty until one is recorded
    std::uint32_t local_bytes_ = 0;
    std::uint64_t local_room_ = 0;
};

}  // namespace zeshim
