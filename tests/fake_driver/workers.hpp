#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

// The fake driver inside the shim's workers. It gets the compiler's part of the script from the one
// in the application, through memory that they share.
namespace zeshim::fake {

enum class Fault : std::uint8_t { error, crash, abort, kill, exit, hang };

// Steers and watches all workers of one application. Any thread may touch it at any time.
struct Workers {
    std::atomic<int> started;
    std::atomic<int> compiles;
    std::atomic<int> compiles_on_gpu;
    std::atomic<int> kernels_created;
    std::atomic<int> latest_pid;
    std::array<char, 16> affinity_mask;  // of the latest worker that had one

    // A build waits at its start while `hold` is set; `held` counts those that do.
    std::atomic<bool> hold;
    std::atomic<int> held;

    // Driver calls, counted over all workers. The one with the number `failing_call` meets `fault`.
    std::atomic<int> calls;
    std::atomic<int> failing_call;
    std::atomic<Fault> fault;
};

struct Script;

// In the application. The first call makes the shared memory, and names it in the environment.
Workers& shared_workers();
void publish(const Script& script);

// These do nothing outside a worker.
void adopt_published(Script& script);
// True if the call is to fail.
bool worker_meets_fault();
void worker_compiles();

void worker_creates_kernel();

inline bool is_in_worker() {
    std::string name;
    std::ifstream("/proc/self/comm") >> name;
    return name == "zeshim-worker";
}

// Whether this process has a search thread of the shim's.
inline bool is_searching() {
    // Twice, since a thread can start another just as it ends.
    for (int look = 0; look < 2; ++look) {
        for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
            std::string name;
            std::ifstream(thread.path() / "comm") >> name;
            if (name == "zeshim-search") return true;
        }
    }
    return false;
}

}  // namespace zeshim::fake
