#pragma once

#include "analysis/job.hpp"
#include "cli/process/probe.hpp"

// The self-test runs built-in kernels on the first GPU, without and with cures.
namespace zeshim::cli {

struct SelfTestRun {
    std::string kernel;
    std::string cure;
    std::string build;
    std::string not_applied;       // why the cure gave no build, if it gave none
    std::optional<KernelRow> row;  // empty unless the kernel was built
    log::Device device;
    std::vector<std::string> failure;  // how the process failed, if it did
    // The fields below are set only if the kernel really executed.
    std::size_t results = 0;
    std::size_t wrong_results = 0;
    std::vector<double> times_ns;
};

// Each kernel's first run has no cure. If the very first run fails, no other is made.
std::vector<SelfTestRun> run_self_test(const Probe::Plan& base);

}  // namespace zeshim::cli
