#include "tests/real/rig.hpp"

#include <sstream>
#include <utility>

namespace zeshim::test {
namespace {

Trial finished(Trial trial) {
    // Shown if one of the test's next assertions fails.
    UNSCOPED_INFO(trial << "log:\n" << trial.log);
    if (trial.status != 0 || !contains(trial.out, "done\n")) FAIL("the client did not finish");
    for (const std::string& line : lines(trial.out + trial.err)) {
        // On a loaded machine any wait can be long enough to be announced.
        if (contains(line, "zeshim:") && !contains(line, "zeshim: waiting for"))
            FAIL("the shim complained");
    }
    return trial;
}

Sizes of_launches(const Trial& trial, unsigned Trial::Launch::*seen, unsigned Dispatch::*printed) {
    Sizes sizes;
    for (const Trial::Launch& launch : trial.launches()) sizes.push_back(launch.*seen);
    if (!sizes.empty()) return sizes;
    for (const Dispatch& dispatch : dispatches(trial.out)) sizes.push_back(dispatch.*printed);
    return sizes;
}

}  // namespace

std::vector<Trial::Launch> Trial::launches() const {
    constexpr std::string_view prefix = "launched ";
    std::vector<Launch> all;
    for (const std::string& line : lines_starting(prefix)) {
        Launch& launch = all.emplace_back();
        std::istringstream(line.substr(prefix.size())) >> launch.kernel >> launch.registers >>
            launch.simd >> launch.spill;
    }
    return all;
}

Sizes Trial::registers() const {
    return of_launches(*this, &Launch::registers, &Dispatch::registers);
}

Sizes Trial::simd_widths() const { return of_launches(*this, &Launch::simd, &Dispatch::simd); }

Sizes Trial::spills() const {
    constexpr std::string_view label = ": spills ";
    Sizes sizes;
    for (const std::string& line : lines(out)) {
        const std::size_t at = line.find(label);
        if (at != std::string::npos) sizes.push_back(std::stoul(line.substr(at + label.size())));
    }
    return sizes;
}

std::vector<std::string> Trial::lines_starting(std::string_view prefix) const {
    std::vector<std::string> found = lines(out);
    std::erase_if(found, [&](const std::string& line) { return !line.starts_with(prefix); });
    return found;
}

Rig::Rig(StackKind kind, std::string device_family)
    : stack(require_stack(kind)), device(std::move(device_family)) {}

void Rig::use_wrapper_driver() {
    const std::string driver = build_path("lib/libzeshim_wrapper_driver.so");
    require_that(exists(driver), "Intel's Level Zero driver, to link a wrapper to");
    env =
        merged(env, {{"ZE_ENABLE_ALT_DRIVERS", driver}, {"ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0"}});
}

Command Rig::bare_command(const Arguments& steps) const {
    const Arguments argv =
        joined({client.starts_with('/') ? client : build_path("bin/" + client)}, steps);
    return device.empty() ? stack.command(argv, env) : stack.simulate(device, argv, env);
}

Command Rig::shimmed_command(const Arguments& steps, const std::string& settings) {
    Command command = bare_command(steps);
    command.env = merged(shim_environment(dir, settings), command.env);
    ++runs_;
    command.env["ZESHIM_LOG_DIR"] = log_dir();
    return command;
}

Trial Rig::trial(Outcome outcome) const { return {std::move(outcome), read_logs(log_dir())}; }

Json Rig::report(const Arguments& flags) const {
    const Arguments start{zeshim_command(), "report", "--format", "json", log_dir()};
    return Json::parse(run_ok({joined(start, flags)}).out);
}

Trial Rig::bare(const Arguments& steps) { return finished({run(bare_command(steps))}); }

Trial Rig::shimmed(const Arguments& steps, const std::string& settings) {
    return finished(trial(run(shimmed_command(steps, settings))));
}

std::string module(const std::string& stem) { return "module=" + kernel_file(stem); }

}  // namespace zeshim::test
