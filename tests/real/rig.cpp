#include "tests/real/rig.hpp"

#include <utility>

namespace zeshim::test {
namespace {

Trial finished(Trial trial) {
    // Shown if one of the test's next assertions fails.
    UNSCOPED_INFO(trial << "log:\n" << trial.log);
    if (trial.status != 0 || !contains(trial.out, "done\n")) FAIL("the client did not finish");
    if (contains(trial.out + trial.err, "zeshim:")) FAIL("the shim complained");
    return trial;
}

}  // namespace

Sizes Trial::registers() const {
    Sizes sizes;
    for (const Dispatch& dispatch : dispatches(out)) sizes.push_back(dispatch.registers);
    return sizes;
}

Sizes Trial::simd_widths() const {
    Sizes sizes;
    for (const Dispatch& dispatch : dispatches(out)) sizes.push_back(dispatch.simd);
    return sizes;
}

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

Command Rig::bare_command(const Arguments& steps) const {
    return stack.simulate(device, joined({build_path("bin/" + client)}, steps), env);
}

Command Rig::shimmed_command(const Arguments& steps, const std::string& settings) {
    Command command = bare_command(steps);
    command.env = merged(shim_environment(dir, settings), command.env);
    command.env["ZESHIM_LOG_DIR"] = dir / ("logs" + std::to_string(++runs_));
    return command;
}

Trial Rig::trial(Outcome outcome) const {
    return {std::move(outcome), read_logs(dir / ("logs" + std::to_string(runs_)))};
}

Trial Rig::bare(const Arguments& steps) { return finished({run(bare_command(steps))}); }

Trial Rig::shimmed(const Arguments& steps, const std::string& settings) {
    return finished(trial(run(shimmed_command(steps, settings))));
}

std::string module(const std::string& stem) { return "module=" + kernel_file(stem); }

}  // namespace zeshim::test
