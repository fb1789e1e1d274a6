#include "cli/process/probe.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "analysis/runs.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "cli/process/descriptors.hpp"
#include "cli/process/installation.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/spelling.hpp"

namespace zeshim::cli {
namespace {

struct Unmap {
    void operator()(Trace* trace) const { ::munmap(trace, sizeof *trace); }
};

std::unique_ptr<Trace, Unmap> shared_trace() {
    void* const memory =
        ::mmap(nullptr, sizeof(Trace), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw_errno("map", "shared memory");
    return std::unique_ptr<Trace, Unmap>(new (memory) Trace);
}

void prepare_child(const Probe::Plan& plan, const std::string& folder) {
    capture_output(folder + "/output");
    ::prctl(PR_SET_DUMPABLE, 0);
    ::alarm(plan.timeout_seconds);
    ::unsetenv("ZESHIM_DISABLE");
    ::unsetenv(environment::linker_variable);
    set_variable("ZESHIM_LOG_DIR", folder + "/logs");
    if (!plan.cache_dir.empty()) set_variable("ZESHIM_CACHE_DIR", plan.cache_dir);
    set_variable(environment::inspect_variable, plan.inspection);
    ConfigFlags flags{.assignments = {"log.enabled=true", "log.max_size_mb=1024",
                                      "cache.enabled=false", "cache.shared=[]",
                                      "rebuild.compile=true", "timing.enabled=false",
                                      "trace.launches=false", "rebuild.wait=launch",
                                      "rebuild.finish_unlaunched=true"}};
    for (const std::string& line : plan.assignments) flags.assignments.push_back(line);
    apply(flags);
    if (plan.device) simulate(*plan.device);
    if (!plan.app.empty()) program_invocation_short_name = const_cast<char*>(plan.app.c_str());
}

}  // namespace

Probe::Probe(const Plan& plan, const std::function<void(LevelZero&)>& work) {
    // Any driver reports the model that it is told to, so it is first asked for the family alone.
    if (plan.device && (plan.device->ip_version != 0 || plan.device->pci_id != 0)) {
        run({.device = SimulatedDevice{plan.device->name, plan.device->family},
             .timeout_seconds = plan.timeout_seconds},
            [](LevelZero& level_zero) { level_zero.gpus(); });
        if (!ending_.succeeded()) return;
        std::filesystem::remove_all(folder_.path() + "/logs");
    }
    run(plan, work);
}

void Probe::run(const Plan& plan, const std::function<void(LevelZero&)>& work) {
    const std::string shim = find_library();
    const auto trace = shared_trace();
    ending_ = run_child([&] {
        try {
            prepare_child(plan, folder_.path());
            LevelZero level_zero(shim, plan.device ? plan.device->family : "", *trace);
            work(level_zero);
            trace->call.set("exit");
            return exit_success;
        } catch (const std::exception& error) {
            trace->error.set(error.what());
            return exit_error;
        }
    });
    if (ending_.interrupted) throw DeathBySignal{ending_.signal != 0 ? ending_.signal : SIGINT};
    trace_ = *trace;
}

std::vector<std::string> Probe::failure() const {
    if (ending_.succeeded()) return {};
    std::vector<std::string> lines = config::lines_of(trace_.error.get());
    if (ending_.signal == SIGALRM) {
        lines.push_back(fmt::format("{} did not return in time", trace_.call.get()));
    } else if (lines.empty()) {
        lines.push_back(
            fmt::format("in {}, the process {}", trace_.call.get(), ending_.described()));
    }
    for (std::string& line : last_lines(folder_.path() + "/output")) {
        lines.push_back(std::move(line));
    }
    return lines;
}

std::vector<std::string> Probe::logs() const { return files_in(folder_.path() + "/logs"); }

}  // namespace zeshim::cli
