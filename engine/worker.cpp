#include "engine/worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <system_error>

#include "base/file.hpp"
#include "base/large_stack.hpp"
#include "formats/encoding.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::engine {
namespace {

// This leads the request and the answer.
constexpr std::string_view greeting = "zeshim " ZESHIM_VERSION "\n";

struct WorkerRequest {
    std::string setup;
    std::optional<ModuleSource> build;  // one of these two
    std::optional<ReadingJob> reading;

    ZESHIM_FIELDS(setup, build, reading)
};

std::string how_it_ended(const HiddenRun& run) {
    std::string words = run.signal != 0 ? fmt::format("it was ended by signal {}", run.signal)
                                        : fmt::format("it exited with status {}", run.exit_code);
    return run.last_message.empty() ? words : words + ": " + run.last_message;
}

Reason worker_died(const std::string& cause) {
    return {ReasonCode::worker_died, "the worker gave no result: " + cause};
}

// The user's own value stands. Options for the finalizer add up, and there the last one wins.
void add_variable(const std::string& variable, std::vector<std::string>& environment) {
    const std::string name = variable.substr(0, variable.find('=') + 1);
    const auto own = std::ranges::find_if(
        environment, [&](const std::string& each) { return each.starts_with(name); });
    if (own == environment.end()) {
        environment.push_back(variable);
    } else if (name == "IGC_VISAOptions=") {
        own->replace(0, name.size(), variable + ' ');
    }
}

}  // namespace

// Once a worker has run, a failure to start is taken to be a passing one.
Reason WorkerProcess::failed_to_start(const std::string& cause) const {
    if (!has_started_) throw NoWorker(cause);
    return worker_died(cause);
}

template <typename Result>
std::variant<Result, Reason> WorkerProcess::ask(const HiddenCommand& command,
                                                const std::string& request,
                                                const Deadline& deadline) {
    HiddenRun run;
    try {
        run = run_hidden(command, as_bytes(std::string(greeting) + request), deadline);
    } catch (const std::system_error& error) {
        return failed_to_start(error.what());
    }
    const std::string_view answer = as_text(run.output);
    const bool was_ready = answer.starts_with(greeting);
    if (was_ready) has_started_ = true;
    if (run.timed_out) {
        return Reason{ReasonCode::timed_out, "the build outlasted rebuild.timeout_seconds"};
    }
    if (!was_ready && run.signal != SIGKILL) return failed_to_start(how_it_ended(run));
    if (run.signal != 0 || run.exit_code != 0 || answer.size() == greeting.size()) {
        return worker_died(how_it_ended(run));
    }
    try {
        return fields::decode<Result>(answer.substr(greeting.size()));
    } catch (const FormatError& error) {
        return worker_died(error.what());
    }
}

JobResult WorkerProcess::run(const Job& job, const Deadline& deadline) {
    HiddenCommand command = command_for_(job);
    for (const std::string& variable : job.environment) add_variable(variable, command.environment);
    auto answer =
        ask<JobResult>(command, fields::encode(WorkerRequest{setup_, job.source}), deadline);
    if (auto* reason = std::get_if<Reason>(&answer)) return {Failure{std::move(*reason)}};
    return std::get<JobResult>(std::move(answer));
}

ReadingResult WorkerProcess::read(const ReadingJob& job, const Deadline& deadline) {
    auto answer = ask<ReadingResult>(command_for_({}),
                                     fields::encode(WorkerRequest{.reading = job}), deadline);
    if (const auto* reason = std::get_if<Reason>(&answer)) {
        return ReadingResult::failed(job, *reason);
    }
    return std::get<ReadingResult>(std::move(answer));
}

std::string worker_path(const std::string& library_path) {
    const auto named = environment::variable("ZESHIM_WORKER");
    return named ? absolute_path(*named) : library_path;
}

int serve(const std::function<JobResult(std::string_view setup, const ModuleSource&)>& build) {
    const auto answer_request = [&] {
        const Bytes input = File::adopt(STDIN_FILENO, "the request").read_all(2 * max_module_bytes);
        if (!as_text(input).starts_with(greeting)) {
            throw FormatError("this is the worker of libzeshim.so " ZESHIM_VERSION " alone");
        }
        const auto request = fields::decode<WorkerRequest>(as_text(input).substr(greeting.size()));
        const File output = File::adopt(hidden_output_descriptor, "the answer");
        output.write_all(as_bytes(greeting));
        output.write_all(as_bytes(request.build
                                      ? fields::encode(build(request.setup, *request.build))
                                      : fields::encode(run_job(request.reading.value()))));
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
