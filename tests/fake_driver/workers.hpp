#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

// The fake driver inside the shim's workers. It gets the compiler's part of the script from the
// application's fake driver, through memory that the two share.
namespace zeshim::fake {

enum class Fault : std::uint8_t { error, crash, abort, kill, exit, hang };

// Steers and watches all workers of one application. Any thread may touch it at any time.
struct Workers {
    std::atomic<int> started;
    std::atomic<int> compiles;
    std::atomic<int> compiles_on_gpu;
    std::atomic<int> kernels_created;
    std::atomic<int> latest_pid;
    std::array<char, 16> affinity_mask;  // from the latest worker that had a mask

    // A build waits at its start while `hold` is set; `held` counts the waiting builds.
    std::atomic<bool> hold;
    std::atomic<int> held;

    // `calls` counts driver calls over all workers. Call number `failing_call` meets `fault`.
    std::atomic<int> calls;
    std::atomic<int> failing_call;
    std::atomic<Fault> fault;
};

struct Script;

// These run in the application. The first call of `shared_workers` makes the shared memory, and
// names it in the environment.
Workers& shared_workers();
void publish(const Script& script);

// These do nothing outside a worker.
void adopt_published(Script& script);
// Returns true if the current driver call is to fail.
bool worker_meets_fault();
void worker_compiles();

void worker_creates_kernel();

inline bool is_in_worker() {
    std::string name;
    std::ifstream("/proc/self/comm") >> name;
    return name == "zeshim-worker";
}

// Returns whether this process has a search thread of the shim's.
inline bool is_searching() {
    // Looks twice, since a thread can start another just as it ends.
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
