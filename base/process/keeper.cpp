// The keeper is no thread of the C library's, and borrows its starter's thread-local storage. So it
// makes its own system calls, and is built without instrumentation.
#include "base/process/keeper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

// Under this name no sanitizer takes it for a fork.
extern "C" int __clone(int (*body)(void*), void* stack_top, int flags, void* argument, ...);

namespace zeshim::keeper {
namespace {

// Descriptors are given out lowest first, which makes these their numbers.
enum Descriptor : std::uint8_t { input, messages, error_messages, output };

constexpr long ns_per_second = 1'000'000'000;
constexpr long signal_set_bytes = 8;

// Returns the negated errno for a failure.
template <typename A = long, typename B = long, typename C = long, typename D = long>
long call(long number, A first = 0, B second = 0, C third = 0, D fourth = 0, long fifth = 0) {
    register long r10 asm("r10") = (long)fourth;
    register long r8 asm("r8") = fifth;
    register long r9 asm("r9") = 0;
    asm volatile("syscall"
                 : "+a"(number)
                 : "D"((long)first), "S"((long)second), "d"((long)third), "r"(r10), "r"(r8), "r"(r9)
                 : "rcx", "r11", "memory");
    return number;
}

bool succeeded(long result, const char* name, Request& request) {
    if (result >= 0) return true;
    request.failed_call = name;
    request.error = static_cast<int>(-result);
    return false;
}

// False if the parent has gone already.
bool end_with(pid_t parent) {
    call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
    return call(SYS_getppid) == parent;
}

// By listing them: close_range is younger than the kernels of many clusters.
bool close_descriptors(Request& request) {
    call(SYS_close, 0);  // there may be no room for another
    const long folder = call(SYS_open, "/proc/thread-self/fd", O_RDONLY | O_DIRECTORY);
    if (!succeeded(folder, "open /proc/thread-self/fd", request)) return false;
    alignas(dirent64) char entries[4096];
    long size = 0;
    while ((size = call(SYS_getdents64, folder, &entries[0], sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
            long number = 0;
            for (const char* digit = entry->d_name; *digit >= '0'; ++digit) {
                number = number * 10 + (*digit - '0');
            }
            if (number != folder) call(SYS_close, number);
            at += entry->d_reclen;
        }
    }
    call(SYS_close, folder);
    return succeeded(size, "list /proc/thread-self/fd", request);
}

bool open_descriptors(Request& request) {
    const auto create = [&](const char* name) {
        return succeeded(call(SYS_memfd_create, name), "create a file in memory", request);
    };
    if (!create("input") || !create("messages") ||
        !succeeded(call(SYS_dup, messages), "copy a descriptor", request) || !create("output")) {
        return false;
    }
    const auto* bytes = static_cast<const char*>(request.input);
    for (std::size_t done = 0; done < request.input_size;) {
        const long count = call(SYS_pwrite64, input, bytes + done, request.input_size - done, done);
        if (!succeeded(count, "write its input", request)) return false;
        done += count;
    }
    return true;
}

int become_program(void* argument) {
    Request& request = *static_cast<Request*>(argument);
    if (!end_with(request.keeper)) return 1;
    const rlimit no_core{0, 0};
    call(SYS_setrlimit, RLIMIT_CORE, &no_core);
    if (*request.directory != '\0') call(SYS_chdir, request.directory);
    succeeded(call(SYS_execve, request.arguments[0], request.arguments, request.environment),
              "execute it", request);
    return 1;
}

// Returns false if the time runs out first, or if the program is called off.
bool reap(pid_t program, const timespec& deadline, const bool* is_called_off, int& status) {
    constexpr long longest_nap_ns = 10'000'000;
    const std::uint64_t child_ended = std::uint64_t{1} << (SIGCHLD - 1);
    while (call(SYS_wait4, program, &status, WNOHANG) == 0) {
        timespec now{0, 0};
        call(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
        const long ns =
            (deadline.tv_sec - now.tv_sec) * ns_per_second + (deadline.tv_nsec - now.tv_nsec);
        if (ns <= 0 ||
            (is_called_off != nullptr && __atomic_load_n(is_called_off, __ATOMIC_RELAXED)))
            return false;
        const timespec nap{0, ns < longest_nap_ns ? ns : longest_nap_ns};
        call(SYS_rt_sigtimedwait, &child_ended, 0, &nap, signal_set_bytes);
    }
    return true;
}

void map_content(Descriptor descriptor, Mapping& mapping) {
    const long size = call(SYS_lseek, descriptor, 0, SEEK_END);
    const long address = call(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, descriptor);
    if (address < 0) return;
    mapping.size = size;
    mapping.address = reinterpret_cast<void*>(address);
}

int keep(void* argument) {
    Request& request = *static_cast<Request*>(argument);
    if (!end_with(request.application) || !close_descriptors(request) ||
        !open_descriptors(request)) {
        return 0;
    }
    // Out of reach of what is sent to the application's group.
    call(SYS_setpgid, 0, 0);
    // The application may ignore SIGCHLD, and then there is no status to collect.
    const long default_action[4] = {0, 0, 0, 0};
    call(SYS_rt_sigaction, SIGCHLD, &default_action[0], 0, signal_set_bytes);

    request.keeper = static_cast<pid_t>(call(SYS_getpid));
    const pid_t program = __clone(become_program, request.program_stack_top,
                                  CLONE_VM | CLONE_VFORK | SIGCHLD, &request);
    if (!succeeded(program < 0 ? -EAGAIN : 0, "create a process", request)) return 0;
    if (!reap(program, request.deadline, request.is_called_off, request.status)) {
        request.timed_out = true;
        call(SYS_kill, program, SIGKILL);
        // Not for ever: a process that hangs in a device driver does not die.
        timespec soon{0, 0};
        call(SYS_clock_gettime, CLOCK_MONOTONIC, &soon);
        soon.tv_sec += 2;
        reap(program, soon, nullptr, request.status);
    }
    map_content(output, request.output);
    map_content(messages, request.messages);
    return 0;
}

// Slurm and other monitors add up the sizes that /proc gives for a job's processes, and would count
// the shared memory twice. A process whose first thread has ended has no size there, so a second
// thread does the work.
int hand_over_to_thread(void* argument) {
    Request& request = *static_cast<Request*>(argument);
    call(SYS_prctl, PR_SET_NAME, "zeshim-keeper");
    const pid_t thread = __clone(keep, request.keeper_stack_top,
                                 CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, &request);
    succeeded(thread < 0 ? -EAGAIN : 0, "create a thread", request);
    return 0;
}

}  // namespace

pid_t start(Request* request, void* stack_top) {
    return __clone(hand_over_to_thread, stack_top, CLONE_VM, request);
}

void copy_out(const Mapping& mapping, void* destination) {
    const void* source = mapping.address;
    std::size_t size = mapping.size;
    asm volatile("rep movsb" : "+D"(destination), "+S"(source), "+c"(size) : : "memory");
}

}  // namespace zeshim::keeper
