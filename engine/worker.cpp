#include "engine/worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "base/file.hpp"
#include "base/large_stack.hpp"
#include "formats/fields.hpp"
#include "policies/environment.hpp"

namespace zeshim::engine {
namespace {

// Leads the request, and the answer once the worker has opened its backend.
constexpr std::string_view greeting = "zeshim " ZESHIM_VERSION "\n";

struct WorkerRequest {
    std::string setup;
    Job job;

    static void fields(auto& self, auto&& field) {
        field("setup", self.setup);
        field("job", self.job);
    }
};

std::string how_it_ended(const HiddenRun& run) {
    std::string words = run.signal != 0 ? fmt::format("it was ended by signal {}", run.signal)
                                        : fmt::format("it exited with status {}", run.exit_code);
    return run.last_message.empty() ? words : words + ": " + run.last_message;
}

JobResult worker_died(const std::string& cause) {
    return {Failure{{ReasonCode::worker_died, "the worker gave no result: " + cause}}};
}

}  // namespace

// Once a worker has run, a failure to start is taken to be a passing one.
JobResult WorkerProcess::failed_to_start(const std::string& cause) const {
    if (!has_worked_) throw NoWorker(cause);
    return worker_died(cause);
}

JobResult WorkerProcess::run(const Job& job, double deadline_ms) {
    const std::string request = std::string(greeting) + fields::encode(WorkerRequest{setup_, job});
    HiddenRun run;
    try {
        run = run_hidden(command_, as_bytes(request), deadline_ms);
    } catch (const std::system_error& error) {
        return failed_to_start(error.what());
    }
    const std::string_view answer = as_text(run.output);
    const bool was_ready = answer.starts_with(greeting);
    if (was_ready) has_worked_ = true;
    if (run.timed_out) {
        return {Failure{{ReasonCode::timed_out, "the build outlasted rebuild.timeout_seconds"}}};
    }
    if (!was_ready && run.signal != SIGKILL) return failed_to_start(how_it_ended(run));
    if (run.signal != 0 || run.exit_code != 0 || answer.size() == greeting.size()) {
        return worker_died(how_it_ended(run));
    }
    try {
        return fields::decode<JobResult>(answer.substr(greeting.size()));
    } catch (const FormatError& error) {
        return worker_died(error.what());
    }
}

std::string worker_path(const std::string& library_path) {
    if (const auto named = environment::variable("ZESHIM_WORKER")) return absolute_path(*named);
    return parent_path(library_path) + "/zeshim/zeshim-worker";
}

int serve(const std::function<std::unique_ptr<Backend>(std::string_view setup)>& open_backend) {
    const auto answer_request = [&] {
        const Bytes input = File::adopt(STDIN_FILENO, "the request").read_all(2 * max_module_bytes);
        if (!as_text(input).starts_with(greeting)) {
            throw FormatError("this is the worker of libzeshim.so " ZESHIM_VERSION " alone");
        }
        const auto request = fields::decode<WorkerRequest>(as_text(input).substr(greeting.size()));
        // Never closed: the process is about to end, and a driver takes its time over that.
        Backend& backend = *open_backend(request.setup).release();
        const File output = File::adopt(hidden_output_descriptor, "the answer");
        output.write_all(as_bytes(greeting));
        output.write_all(as_bytes(fields::encode(run_job(backend, request.job))));
    };
    try {
        run_on_large_stack(answer_request);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}

}  // namespace zeshim::engine
