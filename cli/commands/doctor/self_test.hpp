#pragma once

#include "analysis/job.hpp"
#include "cli/process/probe.hpp"

// Built-in kernels on the first GPU, without and with cures.
namespace zeshim::cli {

struct SelfTestRun {
    std::string kernel;
    std::string cure;
    std::string build;
    std::string not_applied;       // why the cure gave no build, if it gave none
    std::optional<KernelRow> row;  // if the kernel was built
    log::Device device;
    std::vector<std::string> failure;  // of the process
    // The rest is only for a kernel that really executed.
    std::size_t results = 0;
    std::size_t wrong_results = 0;
    std::vector<double> times_ns;
};

// Each kernel's first run has no cure. If the very first fails, it is the only one.
std::vector<SelfTestRun> run_self_test(const Probe::Plan& base);

}  // namespace zeshim::cli
