#pragma once

#include <atomic>
#include <functional>
#include <variant>

#include "base/process/hidden_process.hpp"
#include "engine/job.hpp"
#include "engine/reading.hpp"

// Jobs in another process, one process for each. The compiler replaces signal handlers, can crash
// or run for minutes, and reads its tuning variables only once.
namespace zeshim::engine {

// No worker can run in this process, now or later.
class NoWorker : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Worker {
public:
    virtual ~Worker() = default;
    // For any number of threads at once. A worker that dies, or is still running at the deadline,
    // gives a result that says so. Throws NoWorker.
    virtual JobResult run(const Job& job, double deadline_ms) = 0;
    virtual ReadingResult read(const ReadingJob& job, double deadline_ms) = 0;
};

class WorkerProcess final : public Worker {
public:
    // `setup` tells the worker's front end which backend to open.
    WorkerProcess(HiddenCommand command, std::string setup)
        : command_(std::move(command)), setup_(std::move(setup)) {}

    JobResult run(const Job& job, double deadline_ms) override;
    ReadingResult read(const ReadingJob& job, double deadline_ms) override;

private:
    template <typename Result>
    std::variant<Result, Reason> ask(const HiddenCommand& command, const std::string& request,
                                     double deadline_ms);
    Reason failed_to_start(const std::string& cause) const;

    HiddenCommand command_;
    std::string setup_;
    std::atomic<bool> has_worked_ = false;
};

// ZESHIM_WORKER, or else the program's place beside this library.
std::string worker_path(const std::string& library_path);

// The worker's whole life. Returns its exit status.
int serve(const std::function<std::unique_ptr<Backend>(std::string_view setup)>& open_backend);

}  // namespace zeshim::engine
