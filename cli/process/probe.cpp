#include "cli/process/probe.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "analysis/merge.hpp"
#include "analysis/runs.hpp"
#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/config_flags.hpp"
#include "cli/process/descriptors.hpp"
#include "cli/process/installation.hpp"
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
    set_variable("ZESHIM_LOG_DIR", folder + "/logs");
    if (!plan.cache_dir.empty()) set_variable("ZESHIM_CACHE_DIR", plan.cache_dir);
    ConfigFlags flags{.assignments = {"log.enabled=true", "log.max_size_mb=1024",
                                      "cache.enabled=false", "timing.enabled=false",
                                      "trace.launches=false", "rebuild.wait=launch",
                                      "rebuild.finish_unlaunched=true"}};
    for (const std::string& line : plan.assignments) flags.assignments.push_back(line);
    apply(flags);
    if (plan.device) simulate(*plan.device);
    if (!plan.app.empty()) program_invocation_short_name = const_cast<char*>(plan.app.c_str());
}

}  // namespace

Probe::Probe(const Plan& plan, const std::function<void(LevelZero&)>& work) {
    const std::string shim = find_library();
    const auto trace = shared_trace();
    ending_ = run_child([&] {
        try {
            prepare_child(plan, folder_.path());
            LevelZero level_zero(shim, *trace);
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
    if (!plan.device || trace_.driver.get().empty()) return;
    // An old driver takes a name that it does not know for its default device.
    for (const log::Device& device : merge_logs(logs()).devices) {
        lacks_device_ = device.device != plan.device->family;
    }
}

std::vector<std::string> Probe::failure() const {
    if (lacks_device_)
        return {fmt::format("{} is too old to simulate this device", trace_.driver.get())};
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

std::vector<std::string> Probe::logs() const {
    return lacks_device_ ? std::vector<std::string>{} : files_in(folder_.path() + "/logs");
}

}  // namespace zeshim::cli
