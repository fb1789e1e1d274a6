#pragma once

#include <sys/types.h>

#include <cstddef>
#include <ctime>

// The keeper is the process between the application and a hidden program. exec gives the program
// SIGCHLD as its exit signal, so its parent is the keeper, which has no exit signal and never calls
// exec. The keeper shares the application's memory, so nothing is copied, and holds descriptors
// that the application cannot see.
namespace zeshim::keeper {

struct Mapping {
    void* address;
    std::size_t size;
};

struct Request {
    char* const* arguments;
    char* const* environment;
    const char* directory;  // empty for the working directory
    const void* input;
    std::size_t input_size;
    timespec deadline;          // on the monotonic clock
    const bool* is_called_off;  // null if the run cannot be called off
    void* keeper_stack_top;
    void* program_stack_top;
    pid_t application;

    // The keeper answers in the fields below.
    pid_t keeper;
    const char* failed_call;  // if set, the program never ran
    int error;
    int status;  // as waitpid gives it
    bool timed_out;
    Mapping output;
    Mapping messages;
};

// Returns the keeper's process id, or -1 with errno set. The caller must have all signals blocked,
// and must outlive the keeper.
pid_t start(Request* request, void* stack_top);

// Copies without memcpy: a sanitizer has not seen the mapping being made, and would take it for the
// memory that was at that address before.
void copy_out(const Mapping& mapping, void* destination);

}  // namespace zeshim::keeper
