#pragma once

#include <atomic>
#include <functional>
#include <variant>

#include "base/process/hidden_process.hpp"
#include "engine/job.hpp"
#include "engine/reading.hpp"

// Runs each job in a process of its own, because the compiler replaces signal handlers, can crash
// or run for minutes, and reads its tuning variables only once.
namespace zeshim::engine {

// Thrown when this process cannot run a worker, now or later.
class NoWorker : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class Worker {
public:
    virtual ~Worker() = default;
    // Any number of threads may call these at once. A worker that dies, or is still running at the
    // deadline, gives a result that says so. Both functions may throw NoWorker.
    virtual JobResult run(const Job& job, const Deadline& deadline) = 0;
    virtual ReadingResult read(const ReadingJob& job, const Deadline& deadline) = 0;
};

class WorkerProcess final : public Worker {
public:
    // `setup` tells the worker's front end which driver to open. For a reading, `command_for` gets
    // an empty job.
    WorkerProcess(std::function<HiddenCommand(const Job&)> command_for, std::string setup)
        : command_for_(std::move(command_for)), setup_(std::move(setup)) {}

    JobResult run(const Job& job, const Deadline& deadline) override;
    ReadingResult read(const ReadingJob& job, const Deadline& deadline) override;

private:
    template <typename Result>
    std::variant<Result, Reason> ask(const HiddenCommand& command, const std::string& request,
                                     const Deadline& deadline);
    Reason failed_to_start(const std::string& cause) const;

    std::function<HiddenCommand(const Job&)> command_for_;
    std::string setup_;
    std::atomic<bool> has_started_ = false;
};

// Returns ZESHIM_WORKER, or else the library, which is its own worker.
std::string worker_path(const std::string& library_path);

// Runs a worker's whole life, and returns its exit status.
int serve(const std::function<JobResult(std::string_view setup, const ModuleSource&)>& build);

}  // namespace zeshim::engine
