#include "shim/kernels/recorded_state.hpp"

#include <algorithm>
#include <cstring>

namespace zeshim {
namespace {

// More than any device takes for all arguments together.
constexpr std::size_t max_value_bytes = 1 << 13;

template <typename Item>
bool grow_to(std::vector<Item>& items, std::size_t size) noexcept {
    try {
        if (items.size() < size) items.resize(size);
        return true;
    } catch (const std::bad_alloc&) {
        return false;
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

RecordedState::Slot* RecordedState::slot(std::uint32_t index) noexcept {
    return index < argument_count_ && grow_to(arguments_, argument_count_) ? &arguments_[index]
                                                                           : nullptr;
}

bool RecordedState::set_argument(std::uint32_t index, const Argument& declared, std::size_t size,
                                 const void* value) noexcept {
    const std::size_t bytes = bytes_read(declared, size);
    if (bytes == 0 && declared.kind == ArgumentKind::value) return true;
    Slot* const argument = slot(index);
    if (!argument || bytes > max_value_bytes || !grow_to(argument->value, bytes)) return false;

    // A short value leaves the rest of the last one in place.
    Bytes& kept = argument->value;
    value ? std::memcpy(kept.data(), value, bytes) : std::memset(kept.data(), 0, bytes);
    const bool is_whole = bytes == kept.size();
    argument->size = declared.kind == ArgumentKind::value || !is_whole ? kept.size() : size;
    argument->kind = declared.kind;
    argument->is_null = !value && is_whole;
    argument->is_new = true;
    argument->is_in_doubt = argument->is_in_doubt && bytes < declared.size;
    argument->handles_destroyed_before = destroyed_argument_handles.load(std::memory_order_relaxed);
    return true;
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
    argument->is_null = argument->is_new = true;
    argument->is_in_doubt = false;
    return true;
}

bool RecordedState::doubt_argument(std::uint32_t index) noexcept {
    Slot* const argument = slot(index);
    if (argument) argument->is_in_doubt = argument->is_new = true;
    return argument != nullptr;
}

LaunchShape RecordedState::shape() const {
    LaunchShape launch{.local_argument_bytes = local_room_};
    if (const std::optional<GroupSize>& size = group_size.value) {
        launch.group_items = std::uint64_t{size->x} * size->y * size->z;
    }
    return launch;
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

bool RecordedState::replay(const Api& api, ze_kernel_handle_t kernel,
                           std::uint32_t index) noexcept {
    Slot& argument = arguments_[index];
    if (!argument.is_new) return true;
    const bool may_be_dead = !argument.is_null && may_be_handle(argument.kind) &&
                             argument.handles_destroyed_before != destroyed_argument_handles;
    if (argument.is_in_doubt || may_be_dead) return false;
    const void* value = argument.is_null ? nullptr : argument.value.data();
    argument.is_new =
        api.zeKernelSetArgumentValue(kernel, index, argument.size, value) != ZE_RESULT_SUCCESS;
    return !argument.is_new;
}

bool RecordedState::replay_arguments(const Api& api, ze_kernel_handle_t kernel) noexcept {
    for (std::uint32_t index = 0; index < arguments_.size(); ++index) {
        if (!replay(api, kernel, index)) return false;
    }
    return true;
}

bool RecordedState::replay_local_arguments(const Api& api, ze_kernel_handle_t kernel) noexcept {
    if (local_bytes_ == 0) return true;
    for (std::uint32_t index = 0; index < arguments_.size(); ++index) {
        if (arguments_[index].kind == ArgumentKind::local && !replay(api, kernel, index))
            return false;
    }
    return true;
}

}  // namespace zeshim
