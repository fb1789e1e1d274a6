#include "tests/fake_driver/commands.hpp"

// Recording commands, and changing them in mutable lists.
namespace zeshim::fake {
namespace {

Command with_counter(const List& list, Command command) {
    static std::uint64_t last_counter = 0;
    Event* const event = command.signal.get();
    if (event == nullptr) return command;
    event->is_on_immediate_list = true;
    event->seen_signalled = false;
    event->counter = 0;
    if (!list.in_order || (event->was_reset_by_command && !event->is_counter_based)) return command;
    std::erase_if(command.waits, [](const auto& each) { return each->signalled; });
    event->signalled = false;
    command.counter = event->counter = ++last_counter;
    return command;
}

}  // namespace

ze_result_t append(ze_command_list_handle_t handle, const Command& command) {
    const auto list = get<List>(handle);
    require(!list->closed, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    if (list->immediate) {
        const Command counted = with_counter(*list, command);
        submit(list, {&counted, 1});
        return ZE_RESULT_SUCCESS;
    }
    // A command id belongs to the next launch.
    if (!list->mutables.empty() && list->mutables.back().command == SIZE_MAX &&
        command.code != nullptr) {
        list->mutables.back().command = list->commands.size();
    }
    list->commands.push_back(command);
    return ZE_RESULT_SUCCESS;
}

}  // namespace zeshim::fake

namespace zeshim::fake::impl {
namespace {

void assign_kernel(Command& command, ze_kernel_handle_t handle) {
    const auto kernel = get<Kernel>(handle);
    require(local_bytes(*kernel->code, kernel->state) <= device_local_bytes,
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    command.module = kernel->module;
    command.code = kernel->code;
    command.state = kernel->state;
}

void assign_count(Command& command, const ze_group_count_t* count) {
    require(count != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    command.count = {count->groupCountX, count->groupCountY, count->groupCountZ};
    require(!command.cooperative || is_old() ||
                items_in(command.count) <= cooperative_limit(*command.code, command.state),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

bool wants_cooperative(const void* chain) {
    bool cooperative = false;
    for (const auto* desc = static_cast<const CooperativeDesc*>(chain); desc != nullptr;
         desc = static_cast<const CooperativeDesc*>(desc->head.next)) {
        require(desc->head.type == structure::cooperative, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        cooperative = desc->cooperative != 0;
    }
    return cooperative;
}

List::Mutable& mutable_command(List& list, std::uint64_t id, std::uint32_t change) {
    require(id - 1 < list.mutables.size(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    List::Mutable& entry = list.mutables[id - 1];
    require((entry.flags & change) != 0 && entry.command != SIZE_MAX,
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
    list.closed = false;
    return entry;
}

void update(List& list, const Chained& desc) {
    const auto target = [&](std::uint64_t id, std::uint32_t change) -> Command& {
        return list.commands[mutable_command(list, id, change).command];
    };
    if (desc.type == structure::mutable_argument) {
        const auto& change = reinterpret_cast<const MutableArgument&>(desc);
        Command& command = target(change.command, may_change::arguments);
        assign_argument(*command.code, command.state, change.index, change.size, change.value);
        require(local_bytes(*command.code, command.state) <= device_local_bytes,
                ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    } else if (desc.type == structure::mutable_group_count) {
        const auto& change = reinterpret_cast<const MutableGroupCount&>(desc);
        assign_count(target(change.command, may_change::group_count), change.count);
    } else {
        require(desc.type == structure::mutable_group_size, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        const auto& change = reinterpret_cast<const MutableGroupSize&>(desc);
        Command& command = target(change.command, may_change::group_size);
        assign_group(*command.code, command.state, change.size);
    }
}

}  // namespace

ze_result_t list_create(ze_context_handle_t context, ze_device_handle_t,
                        const ze_command_list_desc_t* desc, ze_command_list_handle_t* handle) {
    get<Context>(context);
    const auto list = std::make_shared<List>();
    list->is_mutable = find_in_chain<Chained>(desc->pNext, structure::mutable_list) != nullptr;
    return hand_out(list, handle);
}

ze_result_t list_create_immediate(ze_context_handle_t context, ze_device_handle_t,
                                  const ze_command_queue_desc_t* desc,
                                  ze_command_list_handle_t* handle) {
    get<Context>(context);
    const auto list = std::make_shared<List>();
    list->immediate = true;
    list->in_order = (desc->flags & in_order_queue) != 0;
    return hand_out(list, handle);
}

ze_result_t list_destroy(ze_command_list_handle_t list) { return destroy<List>(list); }

ze_result_t list_close(ze_command_list_handle_t handle) {
    const auto list = get<List>(handle);
    list->closed = !list->immediate;
    return ZE_RESULT_SUCCESS;
}

ze_result_t list_reset(ze_command_list_handle_t handle) {
    const auto list = get<List>(handle);
    list->closed = false;
    list->commands.clear();
    list->mutables.clear();
    return ZE_RESULT_SUCCESS;
}

ze_result_t append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                           std::uint32_t wait_count, ze_event_handle_t* waits) {
    return append(list, make_command(signal, wait_count, waits));
}

ze_result_t append_signal(ze_command_list_handle_t list, ze_event_handle_t event) {
    return append_barrier(list, event, 0, nullptr);
}

ze_result_t append_wait(ze_command_list_handle_t list, std::uint32_t count,
                        ze_event_handle_t* events) {
    return append_barrier(list, nullptr, count, events);
}

ze_result_t append_reset(ze_command_list_handle_t list, ze_event_handle_t event) {
    get<Event>(event)->was_reset_by_command = true;
    return append(list, {.reset = get<Event>(event)});
}

ze_result_t append_lists(ze_command_list_handle_t immediate, std::uint32_t count,
                         ze_command_list_handle_t* lists, ze_event_handle_t signal,
                         std::uint32_t wait_count, ze_event_handle_t* waits) {
    append_wait(immediate, wait_count, waits);
    submit_lists(get<List>(immediate), {lists, count});
    return append_signal(immediate, signal);
}

ze_result_t append_lists_with_parameters(ze_command_list_handle_t immediate, std::uint32_t count,
                                         ze_command_list_handle_t* lists, const void*,
                                         ze_event_handle_t signal, std::uint32_t wait_count,
                                         ze_event_handle_t* waits) {
    return append_lists(immediate, count, lists, signal, wait_count, waits);
}

ze_result_t launch_with_parameters(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                   const ze_group_count_t* count, const void* chain,
                                   ze_event_handle_t signal, std::uint32_t wait_count,
                                   ze_event_handle_t* waits) {
    Command command = make_command(signal, wait_count, waits);
    assign_kernel(command, kernel);
    command.cooperative = wants_cooperative(chain);
    assign_count(command, count);
    return append(list, command);
}

ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                   const ze_group_count_t* count, ze_event_handle_t signal,
                   std::uint32_t wait_count, ze_event_handle_t* waits) {
    return launch_with_parameters(list, kernel, count, nullptr, signal, wait_count, waits);
}

ze_result_t launch_cooperative(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                               const ze_group_count_t* count, ze_event_handle_t signal,
                               std::uint32_t wait_count, ze_event_handle_t* waits) {
    const CooperativeDesc desc;
    return launch_with_parameters(list, kernel, count, &desc, signal, wait_count, waits);
}

ze_result_t launch_with_arguments(ze_command_list_handle_t list, ze_kernel_handle_t handle,
                                  ze_group_count_t count, Dim3 group, void** arguments,
                                  const void* chain, ze_event_handle_t signal,
                                  std::uint32_t wait_count, ze_event_handle_t* waits) {
    const auto kernel = get<Kernel>(handle);
    const Code& code = *kernel->code;
    assign_group(code, kernel->state, group);
    require(code.arguments.empty() || arguments != nullptr, ZE_RESULT_ERROR_INVALID_NULL_POINTER);
    for (std::uint32_t i = 0; i < code.arguments.size(); ++i) {
        std::size_t size = code.arguments[i].size();
        if (code.arguments[i].kind == Type::local) std::memcpy(&size, arguments[i], sizeof size);
        assign_argument(code, kernel->state, i, size, arguments[i]);
    }
    return launch_with_parameters(list, handle, &count, chain, signal, wait_count, waits);
}

ze_result_t launch_indirect(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                            const ze_group_count_t* count, ze_event_handle_t signal,
                            std::uint32_t wait_count, ze_event_handle_t* waits) {
    Command command = make_command(signal, wait_count, waits);
    assign_kernel(command, kernel);
    command.indirect_count = count;
    return append(list, command);
}

ze_result_t launch_multiple(ze_command_list_handle_t list, std::uint32_t kernel_count,
                            ze_kernel_handle_t* kernels, const std::uint32_t* launch_count,
                            const ze_group_count_t* counts, ze_event_handle_t signal,
                            std::uint32_t wait_count, ze_event_handle_t* waits) {
    append_wait(list, wait_count, waits);
    for (std::uint32_t i = 0; i < std::min(kernel_count, *launch_count); ++i) {
        launch_indirect(list, kernels[i], &counts[i], nullptr, 0, nullptr);
    }
    return append_signal(list, signal);
}

ze_result_t next_command_id_for(ze_command_list_handle_t handle, const ChainedWord* desc,
                                std::uint32_t count, ze_kernel_handle_t* kernels,
                                std::uint64_t* id) {
    const auto list = get<List>(handle);
    require(list->is_mutable, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    const std::uint32_t flags = desc->value != 0 ? desc->value : ~may_change::kernel;
    list->mutables.push_back({SIZE_MAX, flags, std::vector(kernels, kernels + count)});
    *id = list->mutables.size();
    return ZE_RESULT_SUCCESS;
}

ze_result_t next_command_id(ze_command_list_handle_t list, const ChainedWord* desc,
                            std::uint64_t* id) {
    return next_command_id_for(list, desc, 0, nullptr, id);
}

ze_result_t update_commands(ze_command_list_handle_t list, const ChainedWord* desc) {
    for (const auto* link = static_cast<const Chained*>(desc->head.next); link != nullptr;
         link = static_cast<const Chained*>(link->next)) {
        update(*get<List>(list), *link);
    }
    return ZE_RESULT_SUCCESS;
}

ze_result_t update_kernels(ze_command_list_handle_t handle, std::uint32_t count,
                           std::uint64_t* ids,  // NOLINT(readability-non-const-parameter)
                           ze_kernel_handle_t* kernels) {
    const auto list = get<List>(handle);
    for (std::uint32_t i = 0; i < count; ++i) {
        const List::Mutable& entry = mutable_command(*list, ids[i], may_change::kernel);
        require(std::ranges::count(entry.kernels, kernels[i]) != 0,
                ZE_RESULT_ERROR_INVALID_ARGUMENT);
        assign_kernel(list->commands[entry.command], kernels[i]);
    }
    return ZE_RESULT_SUCCESS;
}

}  // namespace zeshim::fake::impl
