#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "formats/signature.hpp"
#include "policies/choice/launch_fit.hpp"
#include "shim/driver/api.hpp"

namespace zeshim {

// Counts the images and samplers that the application has destroyed. A recorded argument may be
// among them.
constinit inline std::atomic<std::uint32_t> destroyed_argument_handles = 0;

// One thing that a setter sets.
template <typename Value>
struct Recorded {
    void set(const Value& given) {
        value = given;
        is_new = true;
    }

    std::optional<Value> value;
    bool is_new = false;  // not yet set on the rebuild's kernel
};

// Turns a null buffer into a null value, the only form that the old driver takes.
inline const void* buffer_value(const void* value) {
    return value && *static_cast<void* const*>(value) ? value : nullptr;
}

// What the application has set on one kernel handle, to be replayed onto the build that runs. On
// the fast path a value reaches only the rebuild; on the general one it reaches the original first.
class RecordedState {
public:
    explicit RecordedState(std::uint32_t argument_count) : argument_count_(argument_count) {}

    std::uint32_t argument_count() const { return argument_count_; }

    // `index` must be below the argument count. These return false if memory runs out.
    bool set_argument(std::uint32_t index, const Argument& declared, std::size_t size,
                      const void* value) noexcept;
    bool set_local_argument(std::uint32_t index, std::size_t size) noexcept;
    // Marks an argument whose value the driver refused. The driver may keep a part of that value,
    // so only the original is sure to be right until the argument is set again.
    bool doubt_argument(std::uint32_t index) noexcept;
    bool group_size_is_in_doubt = false;

    // These serve a launch with arguments on the fast path. `has_local_sizes` returns false if a
    // local size changes, and `set_values` if a value needs the general path, as a sampler does.
    bool has_local_sizes(const Signature& signature, void* const* arguments) const noexcept;
    bool set_values(const Signature& signature, void* const* arguments) noexcept;
    // These serve a setter on the fast path. `takes_value` says whether the value only replaces a
    // recorded buffer or plain value.
    bool takes_value(std::uint32_t index, const Argument& declared, std::size_t size,
                     const void* value) const noexcept {
        const bool is_plain =
            declared.kind == ArgumentKind::buffer || declared.kind == ArgumentKind::value;
        return is_plain && value && size == declared.size && !arguments_.empty() &&
               arguments_[index].value.size() == size && !arguments_[index].is_in_doubt;
    }
    void set_value(std::uint32_t index, const void* value) noexcept;

    std::uint32_t local_argument_bytes() const { return local_bytes_; }
    LaunchShape shape() const;

    void catch_up_original(const Api& api, ze_kernel_handle_t original) noexcept;
    // Picks the kernel to replay onto, and marks all state as new if that kernel may lack any.
    void aim_at(ze_kernel_handle_t rebuild) noexcept;
    // These replay state onto the rebuild, and return false if it must not be launched afterwards.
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
        const void* pointer() const { return is_null ? nullptr : value.data(); }

        Bytes value;
        std::size_t size = 0;  // as the driver is to be told
        ArgumentKind kind = ArgumentKind::unknown;
        bool is_set = false;
        bool is_null = false;
        bool is_new = false;  // not yet set on the rebuild
        bool is_new_to_original = false;
        bool is_in_doubt = false;
        std::uint32_t handles_destroyed_before = 0;
    };

    bool has_news() const noexcept;
    Slot* slot(std::uint32_t index) noexcept;
    static bool replay(const Api& api, ze_kernel_handle_t kernel, std::uint32_t index,
                       Slot& argument) noexcept;

    std::uint32_t argument_count_;
    std::vector<Slot> arguments_;  // empty until one is recorded
    ze_kernel_handle_t aimed_at_ = nullptr;
    std::array<ze_kernel_handle_t, 6> up_to_date_{};  // kernels aimed at since the last change
    bool original_is_behind_ = false;
    std::uint32_t local_bytes_ = 0;
    std::uint64_t local_room_ = 0;
};

}  // namespace zeshim
