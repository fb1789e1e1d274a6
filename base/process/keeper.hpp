#pragma once

#include <sys/types.h>

#include <cstddef>
#include <ctime>

// The process between the application and a hidden program. exec would give the program SIGCHLD as
// its exit signal, so its parent is this one, which has none and never calls exec. It shares the
// application's memory, so nothing is copied, and holds descriptors that the application cannot
// see.
namespace zeshim::keeper {

struct Mapping {
    void* address;
    std::size_t size;
};

struct Request {
    char* const* arguments;
    char* const* environment;
    const char* directory;  // empty to stay
    const void* input;
    std::size_t input_size;
    timespec deadline;          // on the monotonic clock
    const bool* is_called_off;  // null if it cannot be
    void* keeper_stack_top;
    void* program_stack_top;
    pid_t application;

    // The keeper's answer.
    pid_t keeper;
    const char* failed_call;  // then the program never ran
    int error;
    int status;  // as waitpid gives it
    bool timed_out;
    Mapping output;
    Mapping messages;
};

// Returns the keeper's id, or -1 and errno. The caller has all signals blocked, and must outlive
// it.
pid_t start(Request* request, void* stack_top);

// Not by memcpy: a sanitizer has not seen the mapping being made, and takes it for what was there.
void copy_out(const Mapping& mapping, void* destination);

}  // namespace zeshim::keeper
