#include "engine/job.hpp"

namespace zeshim::engine {
namespace {

Failure failure_of(const BackendError& error) { return {{error.reason, error.what()}, error.code}; }

KernelResult measure_kernel(Backend::Build& build, const std::string& name, const Job& job) {
    try {
        const Measurement measured = build.measure(name, job.assumed_registers);
        return {name, std::nullopt, measured.figures, measured.handle_memory_bytes};
    } catch (const BackendError& error) {
        return {name, failure_of(error)};
    }
}

}  // namespace

JobResult run_job(Backend& backend, const Job& job) {
    try {
        const std::unique_ptr<Backend::Build> build = backend.build(job.source);
        JobResult result{.binary = build->binary()};
        for (const std::string& name : job.kernels) {
            result.kernels.push_back(measure_kernel(*build, name, job));
        }
        return result;
    } catch (const BackendError& error) {
        return {failure_of(error)};
    }
}

}  // namespace zeshim::engine
