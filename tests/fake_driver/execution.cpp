#include "tests/fake_driver/executor.hpp"

// Queues, events and the device's clock.
namespace zeshim::fake {
namespace {

struct Pool : Object {
    std::shared_ptr<Context> context;
    ze_event_pool_desc_t desc{};
    bool is_counter_based = false;
};

struct Fence : Object {
    std::shared_ptr<Stream> queue;
};

std::vector<std::shared_ptr<Stream>>& busy_streams() {
    static auto* const streams = new std::vector<std::shared_ptr<Stream>>;
    return *streams;
}

Dim3 group_count(const Command& command) {
    const ze_group_count_t* count = command.indirect_count;
    return count == nullptr ? command.count
                            : Dim3{count->groupCountX, count->groupCountY, count->groupCountZ};
}

void run_kernel(const Command& command) {
    const Code& code = *command.code;
    Module& module = *command.module;
    if (module.handle == nullptr) report_misuse(code.name + " runs after its module's end");
    if (items_in(command.state.group) > code.max_group_items()) {
        report_misuse(code.name + " runs with too large a group");
    }
    if (command.cooperative && items_in(command.count) > cooperative_limit(code, command.state)) {
        report_misuse(code.name + " runs with too many cooperative groups");
    }
    std::uint64_t variable_owner = 0;
    for (const Variable& variable : module.program.variables) {
        const std::uint64_t* address = module.address_of(variable);
        const std::shared_ptr<VariableAllocation>& allocation =
            module.context->allocations[address];
        if (!variable.is_imported || (allocation && allocation->residency_entries != 0)) {
            variable_owner = *address;
        } else {
            report_misuse(code.name + " uses another module's variable, which is not resident");
        }
    }
    if (executor()) executor()->run(command);
    const std::uint64_t time_ns =
        code.variant.time_ns + code.variant.group_time_ns * items_in(group_count(command));
    script().clock += (script().noise ? script().noise(time_ns) : time_ns) / ns_per_tick;
    if (!script().keep_history) return;
    record().timeline.push_back({.kernel = code.name});
    record().launches.push_back({code.name, code.registers, code.variant.simd, code.variant.spill,
                                 code.local_bytes, module.serial, module.source.flags,
                                 module.source.constants, command.state, group_count(command),
                                 command.cooperative, variable_owner});
}

void run(const Command& command) {
    // Idle time, so that whoever times more than the kernel gets a wrong figure.
    constexpr std::uint64_t ticks_between_commands = 7;
    const std::uint64_t start = script().clock += ticks_between_commands;
    if (command.code != nullptr) run_kernel(command);
    if (command.action) command.action();
    for (const auto& event : {command.reset, command.signal}) {
        if (event && event->handle == nullptr && !event->is_counter_based)
            report_misuse("a command uses a destroyed event");
    }
    if (command.reset) command.reset->signalled = false;
    if (const auto& event = command.signal; event && command.counter == event->counter) {
        if (event->signalled && !event->is_counter_based)
            report_misuse("an event is signalled again without a reset");
        event->signalled = true;
        event->time = {start & UINT32_MAX, script().clock & UINT32_MAX};
        if (script().keep_history) record().timeline.push_back({.event = event->handle});
    }
}

bool run_next(Stream& stream) {
    if (stream.pending.empty() ||
        !std::ranges::all_of(stream.pending.front().waits, &Event::signalled)) {
        return false;
    }
    run(stream.pending.front());
    stream.pending.pop_front();
    return true;
}

// A real driver would hang; this one says so and returns.
ze_result_t wait(std::uint64_t timeout, auto done) {
    run_device(timeout);
    if (timeout == UINT64_MAX && !done()) report_misuse("a wait that never ends");
    return ready_if(done());
}

ze_result_t wait_for_stream(const std::shared_ptr<Stream>& stream, std::uint64_t timeout) {
    return wait(timeout, [&] { return stream->pending.empty(); });
}

}  // namespace

Command make_command(ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits) {
    require(waits != nullptr || wait_count == 0, ZE_RESULT_ERROR_INVALID_SIZE);
    Command command;
    for (std::uint32_t i = 0; i < wait_count; ++i) command.waits.push_back(get<Event>(waits[i]));
    if (signal != nullptr) command.signal = get<Event>(signal);
    return command;
}

void run_device(std::uint64_t timeout) {
    if (script().lazy && timeout == 0) return;
    auto& streams = busy_streams();
    while (std::ranges::any_of(streams, [](const auto& stream) { return run_next(*stream); })) {
    }
    std::erase_if(streams, [](const auto& stream) { return stream->pending.empty(); });
}

void submit(const std::shared_ptr<Stream>& stream, std::span<const Command> commands) {
    if (stream->pending.empty()) busy_streams().push_back(stream);
    stream->pending.insert(stream->pending.end(), commands.begin(), commands.end());
    run_device(0);
}

void submit_lists(const std::shared_ptr<Stream>& stream,
                  std::span<ze_command_list_handle_t> lists) {
    for (ze_command_list_handle_t handle : lists) {
        const auto list = get<List>(handle);
        require(list->closed, ZE_RESULT_ERROR_INVALID_ARGUMENT);
        submit(stream, list->commands);
    }
}

namespace impl {

ze_result_t queue_create(ze_context_handle_t context, ze_device_handle_t,
                         const ze_command_queue_desc_t*, ze_command_queue_handle_t* queue) {
    get<Context>(context);
    return hand_out(std::make_shared<Stream>(), queue);
}

ze_result_t queue_destroy(ze_command_queue_handle_t queue) { return destroy<Stream>(queue); }

ze_result_t queue_execute(ze_command_queue_handle_t queue, std::uint32_t count,
                          ze_command_list_handle_t* lists, ze_fence_handle_t) {
    submit_lists(get<Stream>(queue), {lists, count});
    return ZE_RESULT_SUCCESS;
}

ze_result_t queue_synchronize(ze_command_queue_handle_t queue, std::uint64_t timeout) {
    return wait_for_stream(get<Stream>(queue), timeout);
}

ze_result_t list_synchronize(ze_command_list_handle_t list, std::uint64_t timeout) {
    return wait_for_stream(get<List>(list), timeout);
}

ze_result_t fence_create(ze_command_queue_handle_t queue, const ze_fence_desc_t*,
                         ze_fence_handle_t* handle) {
    const auto fence = std::make_shared<Fence>();
    fence->queue = get<Stream>(queue);
    return hand_out(fence, handle);
}

ze_result_t fence_destroy(ze_fence_handle_t fence) { return destroy<Fence>(fence); }

ze_result_t fence_synchronize(ze_fence_handle_t fence, std::uint64_t timeout) {
    return wait_for_stream(get<Fence>(fence)->queue, timeout);
}

ze_result_t pool_create(ze_context_handle_t context, const ze_event_pool_desc_t* desc,
                        std::uint32_t, ze_device_handle_t*, ze_event_pool_handle_t* handle) {
    const auto pool = std::make_shared<Pool>();
    pool->context = get<Context>(context);
    pool->desc = *desc;
    pool->is_counter_based =
        find_in_chain<Chained>(desc->pNext, structure::counter_based_pool) != nullptr;
    return hand_out(pool, handle);
}

ze_result_t pool_destroy(ze_event_pool_handle_t pool) {
    if (get<Pool>(pool)->context->handle == nullptr) report_misuse("a pool outlives its context");
    return destroy<Pool>(pool);
}

ze_result_t event_create(ze_event_pool_handle_t pool, const ze_event_desc_t* desc,
                         ze_event_handle_t* handle) {
    const ze_event_pool_desc_t pool_desc = get<Pool>(pool)->desc;
    require(desc->index < pool_desc.count, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    const auto event = std::make_shared<Event>();
    event->is_counter_based = get<Pool>(pool)->is_counter_based;
    event->has_timestamps = (pool_desc.flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0;
    return hand_out(event, handle);
}

ze_result_t event_destroy(ze_event_handle_t event) { return destroy<Event>(event); }

ze_result_t event_signal(ze_event_handle_t event) {
    get<Event>(event)->signalled = true;
    run_device(0);
    return ZE_RESULT_SUCCESS;
}

ze_result_t event_synchronize(ze_event_handle_t handle, std::uint64_t timeout) {
    const auto event = get<Event>(handle);
    const ze_result_t result = wait(timeout, [&] { return event->signalled; });
    event->seen_signalled |= event->signalled && event->is_on_immediate_list;
    return result;
}

ze_result_t event_status(ze_event_handle_t handle) {
    const auto event = get<Event>(handle);
    if (event->seen_signalled) return ZE_RESULT_SUCCESS;
    const ze_result_t result = event_synchronize(handle, 0);
    if (result != ZE_RESULT_SUCCESS && event->counter != 0 && event->has_timestamps)
        report_misuse("a query that waits for the kernel");
    return result;
}

ze_result_t counter_event_create(ze_context_handle_t, ze_device_handle_t, const ChainedWord* desc,
                                 ze_event_handle_t* handle) {
    const auto event = std::make_shared<Event>();
    event->is_counter_based = true;
    event->has_timestamps = (desc->value & counter_event_with_timestamps) != 0;
    return hand_out(event, handle);
}

ze_result_t event_counter(ze_event_handle_t event, std::uint64_t* value, std::uint64_t* address) {
    require(get<Event>(event)->counter != 0, ZE_RESULT_ERROR_INVALID_ARGUMENT);
    *value = get<Event>(event)->counter;
    *address = 1;
    return ZE_RESULT_SUCCESS;
}

ze_result_t device_synchronize(ze_device_handle_t) {
    return wait(UINT64_MAX, [] { return busy_streams().empty(); });
}

ze_result_t device_clocks(ze_device_handle_t, std::uint64_t* host, std::uint64_t* device) {
    *host = *device = script().clock;
    return ZE_RESULT_SUCCESS;
}

ze_result_t event_reset(ze_event_handle_t event) {
    get<Event>(event)->signalled = get<Event>(event)->seen_signalled = false;
    return ZE_RESULT_SUCCESS;
}

ze_result_t event_timestamp(ze_event_handle_t handle, ze_kernel_timestamp_result_t* result) {
    const auto event = get<Event>(handle);
    if (!event->has_timestamps) report_misuse("a timestamp of an event that has none");
    if (!event->signalled && (event->seen_signalled || event->counter != 0))
        report_misuse("a query that waits for the kernel");
    if (event->signalled) *result = {event->time, event->time};
    return ready_if(event->signalled);
}

}  // namespace impl
}  // namespace zeshim::fake
