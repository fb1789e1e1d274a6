#pragma once

#include <deque>
#include <optional>

#include "tests/fake_driver/objects.hpp"

// The simulated device: streams of commands, each run in order as its events allow.
namespace zeshim::fake {

struct Event : Object {
    bool has_timestamps = false;
    bool is_counter_based = false;  // a counter-based event needs no reset
    // As in Intel's driver, an in-order immediate list counts any event that no command has reset.
    bool was_reset_by_command = false;
    std::uint64_t counter = 0;  // its latest command's number, if that command counts the event
    bool signalled = false;
    bool is_on_immediate_list = false;
    // Once seen signalled, the event is believed signalled until the next append or host reset.
    bool seen_signalled = false;
    ze_kernel_timestamp_data_t time{};
};

struct Command {
    std::vector<std::shared_ptr<Event>> waits;
    std::shared_ptr<Event> signal;
    std::uint64_t counter = 0;
    std::shared_ptr<Event> reset;
    std::function<void()> action;  // an executor's copy or fill

    // The remaining fields are for a launch.
    std::shared_ptr<Module> module;
    const Code* code = nullptr;
    KernelState state;
    Dim3 count{};
    const ze_group_count_t* indirect_count = nullptr;
    bool cooperative = false;
};

struct Stream : Object {
    std::deque<Command> pending;
};

struct List : Stream {
    struct Mutable {
        std::size_t command = 0;
        std::uint32_t flags = 0;
        std::vector<ze_kernel_handle_t> kernels;
    };

    bool immediate = false;
    bool in_order = false;
    bool is_mutable = false;
    bool closed = false;
    std::vector<Command> commands;
    std::vector<Mutable> mutables;  // indexed by command id minus one
};

Command make_command(ze_event_handle_t signal, std::uint32_t wait_count, ze_event_handle_t* waits);
ze_result_t append(ze_command_list_handle_t handle, const Command& command);
void submit(const std::shared_ptr<Stream>& stream, std::span<const Command> commands);
void submit_lists(const std::shared_ptr<Stream>& stream, std::span<ze_command_list_handle_t> lists);
// Runs all work that is able to run. A lazy device does so only if the host would block.
void run_device(std::uint64_t timeout);

inline ze_result_t ready_if(bool done) { return done ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY; }

}  // namespace zeshim::fake
