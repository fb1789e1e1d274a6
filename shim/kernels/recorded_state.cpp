#include "shim/kernels/recorded_state.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace zeshim {
namespace {

// More than any device takes for all arguments together.
constexpr std::size_t max_value_bytes = 1 << 13;

template <typename Item>
[[gnu::noinline]] bool try_resize(std::vector<Item>& items, std::size_t size) noexcept {
    try {
        items.resize(size);
        return true;
    } catch (const std::bad_alloc&) {
        return false;
    }
}

// Most are pointers and ints, for which a call would cost more than the copy.
void copy_value(std::uint8_t* to, const void* from, std::size_t bytes) {
    if (!from) {
        std::memset(to, 0, bytes);
    } else if (bytes == sizeof(std::uint64_t)) {
        std::memcpy(to, from, sizeof(std::uint64_t));
    } else if (bytes == sizeof(std::uint32_t)) {
        std::memcpy(to, from, sizeof(std::uint32_t));
    } else {
        std::memcpy(to, from, bytes);
    }
}

// What the driver reads, which the caller's `size` does not tell: it ignores that of a handle, and
// reads no further than a value's end.
std::size_t bytes_read(const Argument& declared, std::size_t size) {
    if (declared.kind == ArgumentKind::unknown) return size;
    return declared.kind == ArgumentKind::value ? std::min<std::size_t>(size, declared.size)
                                                : declared.size;
}

bool may_be_handle(ArgumentKind kind) {
    return kind == ArgumentKind::image || kind == ArgumentKind::sampler ||
           kind == ArgumentKind::unknown;
}

std::uint32_t counted_local_bytes(std::size_t size) {
    return static_cast<std::uint32_t>(std::min<std::size_t>(size, 1U << 24));
}

template <typename Value, typename Set>
bool replay_setting(Recorded<Value>& setting, Set set) {
    if (setting.is_new) setting.is_new = set(*setting.value) != ZE_RESULT_SUCCESS;
    return !setting.is_new;
}

}  // namespace

inline RecordedState::Slot* RecordedState::slot(std::uint32_t index) noexcept {
    if (arguments_.empty() && !try_resize(arguments_, argument_count_)) return nullptr;
    return &arguments_[index];
}

bool RecordedState::set_argument(std::uint32_t index, const Argument& declared, std::size_t size,
                                 const void* value) noexcept {
    const std::size_t bytes = bytes_read(declared, size);
    Slot* const argument = slot(index);
    if (!argument) return false;
    argument->kind = declared.kind;
    if (bytes == 0 && declared.kind == ArgumentKind::value) return true;
    Bytes& kept = argument->value;
    if (kept.size() < bytes && (bytes > max_value_bytes || !try_resize(kept, bytes))) return false;

    // A short value leaves the rest of the last one in place.
    copy_value(kept.data(), value, bytes);
    const bool is_whole = bytes == kept.size();
    argument->size = declared.kind == ArgumentKind::value || !is_whole ? kept.size() : size;
    argument->is_null = !value && is_whole;
    argument->is_set = argument->is_new = true;
    argument->is_new_to_original &= !is_whole;
    argument->is_in_doubt &= bytes < declared.size;
    argument->handles_destroyed_before = destroyed_argument_handles.load(std::memory_order_relaxed);
    return true;
}

bool RecordedState::has_local_sizes(const Signature& signature,
                                    void* const* arguments) const noexcept {
    if (arguments_.empty()) return false;
    for (std::uint32_t index = 0; index < argument_count_; ++index) {
        if (signature[index].kind != ArgumentKind::local) continue;
        const auto* size = static_cast<const std::size_t*>(arguments[index]);
        if (!size || *size != arguments_[index].size || !arguments_[index].is_null) return false;
    }
    return true;
}

bool RecordedState::set_values(const Signature& signature, void* const* arguments) noexcept {
    if (arguments_.empty()) return argument_count_ == 0;
    original_is_behind_ = true;
    const Argument* declared = signature.data();
    for (Slot& argument : arguments_) {
        const void* value = *arguments++;
        const auto [kind, bytes] = *declared++;
        if (kind == ArgumentKind::buffer) {
            value = buffer_value(value);
        } else if (may_be_handle(kind) || (!value && bytes != 0)) {
            return false;
        }
        if (bytes == 0) continue;
        if (argument.value.size() != bytes || argument.is_in_doubt) return false;
        copy_value(argument.value.data(), value, bytes);
        argument.is_null = !value;
        argument.is_set = argument.is_new = argument.is_new_to_original = true;
    }
    return true;
}

void RecordedState::set_value(std::uint32_t index, const void* value) noexcept {
    Slot& argument = arguments_[index];
    argument.size = argument.value.size();
    copy_value(argument.value.data(), value, argument.size);
    argument.is_null = false;
    argument.is_set = argument.is_new = argument.is_new_to_original = original_is_behind_ = true;
}

bool RecordedState::set_local_argument(std::uint32_t index, std::size_t size) noexcept {
    Slot* const argument = slot(index);
    if (!argument) return false;
    const bool was_local = argument->kind == ArgumentKind::local;
    const std::uint32_t before = was_local ? counted_local_bytes(argument->size) : 0;
    local_bytes_ += counted_local_bytes(size) - before;
    local_room_ += local_room_for(counted_local_bytes(size)) - local_room_for(before);
    argument->size = size;
    argument->kind = ArgumentKind::local;
    argument->is_null = argument->is_set = argument->is_new = true;
    argument->is_in_doubt = false;
    return true;
}

bool RecordedState::doubt_argument(std::uint32_t index) noexcept {
    Slot* const argument = slot(index);
    if (argument) argument->is_in_doubt = argument->is_set = argument->is_new = true;
    return argument != nullptr;
}

LaunchShape RecordedState::shape() const {
    LaunchShape launch{.local_argument_bytes = local_room_};
    if (const std::optional<GroupSize>& size = group_size.value) {
        launch.group_items = std::uint64_t{size->x} * size->y * size->z;
    }
    return launch;
}

bool RecordedState::has_news() const noexcept {
    return group_size.is_new || global_offset.is_new || indirect_access.is_new ||
           cache_config.is_new || scheduling_hint.is_new ||
           std::ranges::any_of(arguments_, &Slot::is_new);
}

// Threads may launch an unchanged kernel at once, so a build that has it all is not set again.
void RecordedState::aim_at(ze_kernel_handle_t rebuild) noexcept {
    if (aimed_at_ == rebuild && !up_to_date_.front()) return;
    const auto is_up_to_date = [&](ze_kernel_handle_t kernel) {
        return std::ranges::count(up_to_date_, kernel) != 0;
    };
    if (has_news()) {
        up_to_date_ = {};
    } else if (!is_up_to_date(aimed_at_)) {
        std::shift_right(up_to_date_.begin(), up_to_date_.end(), 1);
        up_to_date_.front() = aimed_at_;
    }
    if (std::exchange(aimed_at_, rebuild) == rebuild || is_up_to_date(rebuild)) return;
    const auto renew = [](auto&... settings) {
        ((settings.is_new = settings.value.has_value()), ...);
    };
    renew(group_size, global_offset, indirect_access, cache_config, scheduling_hint);
    for (Slot& argument : arguments_) argument.is_new = argument.is_set;
}

bool RecordedState::replay_group_and_settings(const Api& api, ze_kernel_handle_t kernel) noexcept {
    return !group_size_is_in_doubt && replay_setting(group_size, [&](GroupSize size) {
        return api.zeKernelSetGroupSize(kernel, size.x, size.y, size.z);
    }) && replay_setting(global_offset, [&](GroupSize by) {
        return api.zeKernelSetGlobalOffsetExp(kernel, by.x, by.y, by.z);
    }) && replay_setting(indirect_access, [&](auto flags) {
        return api.zeKernelSetIndirectAccess(kernel, flags);
    }) && replay_setting(cache_config, [&](auto flags) {
        return api.zeKernelSetCacheConfig(kernel, flags);
    }) && replay_setting(scheduling_hint, [&](auto flags) {
        ze_scheduling_hint_exp_desc_t hint{ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_DESC, nullptr,
                                           flags};
        return api.zeKernelSchedulingHintExp(kernel, &hint);
    });
}

// A value is refused only if its buffer has been freed, and then no launch may use it.
void RecordedState::catch_up_original(const Api& api, ze_kernel_handle_t original) noexcept {
    if (!std::exchange(original_is_behind_, false)) return;
    for (std::uint32_t index = 0; index < argument_count_; ++index) {
        Slot& argument = arguments_[index];
        if (!std::exchange(argument.is_new_to_original, false)) continue;
        api.zeKernelSetArgumentValue(original, index, argument.size, argument.pointer());
    }
}

inline bool RecordedState::replay(const Api& api, ze_kernel_handle_t kernel, std::uint32_t index,
                                  Slot& argument) noexcept {
    if (!argument.is_new) return true;
    const bool may_be_dead = may_be_handle(argument.kind) && !argument.is_null &&
                             argument.handles_destroyed_before != destroyed_argument_handles;
    if (argument.is_in_doubt || may_be_dead) return false;
    argument.is_new = api.zeKernelSetArgumentValue(kernel, index, argument.size,
                                                   argument.pointer()) != ZE_RESULT_SUCCESS;
    return !argument.is_new;
}

bool RecordedState::replay_arguments(const Api& api, ze_kernel_handle_t kernel) noexcept {
    std::uint32_t index = 0;
    for (Slot& argument : arguments_) {
        if (!replay(api, kernel, index++, argument)) return false;
    }
    return true;
}

bool RecordedState::replay_local_arguments(const Api& api, ze_kernel_handle_t kernel) noexcept {
    for (std::uint32_t index = 0; local_bytes_ != 0 && index < argument_count_; ++index) {
        Slot& argument = arguments_[index];
        const bool is_local = argument.kind == ArgumentKind::local;
        if (is_local && !replay(api, kernel, index, argument)) return false;
    }
    return true;
}

}  // namespace zeshim
