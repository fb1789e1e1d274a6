#include "engine/job.hpp"

#include "formats/native/linking.hpp"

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

// A module that waits for a link has no kernels to measure. These never run, so any address does.
Bytes with_imports_bound(const Job& job, const Bytes& binary) {
    if (job.imports.empty()) return binary;
    return native::bind_imports(binary, {job.imports.begin(), job.imports.end()},
                                [](const std::string&) { return 0; });
}

}  // namespace

JobResult run_job(Backend& backend, const Job& job) {
    try {
        JobResult result{.binary = backend.build(job.source)->binary()};
        // The figures are those of the binary as it will be loaded, if the driver takes it at all.
        const auto build = backend.load(with_imports_bound(job, result.binary));
        for (const std::string& name : job.kernels) {
            result.kernels.push_back(measure_kernel(*build, name, job));
        }
        return result;
    } catch (const BackendError& error) {
        return {failure_of(error)};
    } catch (const FormatError& error) {
        return {Failure{{ReasonCode::not_possible, error.what()}}};
    }
}

}  // namespace zeshim::engine
