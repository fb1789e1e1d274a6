#include "cli/commands/driver_choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/process/dynamic_linker.hpp"
#include "cli/command.hpp"
#include "cli/commands/doctor/test_kernels.hpp"
#include "cli/config_flags.hpp"
#include "cli/output/terminal.hpp"
#include "formats/offline/host_file.hpp"
#include "formats/offline/images.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

bool is_driver_chosen() {
    return environment::variable("ZESHIM_DRIVER") || environment::variable("ZE_ENABLE_ALT_DRIVERS");
}

Probe try_current_spirv(Probe::Plan plan) {
    plan.assignments = {"build.add_options=[]", "dump.enabled=false"};
    return {plan, [](LevelZero& level_zero) {
                const LevelZero::Gpu gpu = std::move(level_zero.gpus().front());
                level_zero.create_module(gpu, kernel_as_dpcpp_writes());
            }};
}

std::string why_failed_spirv(const Probe& probe) {
    const std::string driver = probe.trace().driver.get();
    return fmt::format("{} {} the SPIR-V of current SYCL programs",
                       driver.empty() ? "the driver" : driver,
                       probe.crashed() ? "crashes on" : "cannot compile");
}

// Such a program brings SPIR-V of its own choosing. Any other is likely to reach a current runtime.
bool calls_level_zero_itself(const std::string& program) {
    const std::optional<std::string> path = dynamic_program(program);
    if (!path) return false;
    try {
        const offline::HostFile file(read_file(*path, offline::max_host_file_bytes));
        return std::ranges::any_of(file.sections(), [](const offline::HostFile::Section& section) {
            const auto names = [&](const char* library) {
                return as_text(section.bytes).find(library) != std::string_view::npos;
            };
            return section.name == ".dynstr" && names("libze_loader.so") && !names("libsycl.so") &&
                   !names("libomptarget.so");
        });
    } catch (const FormatError&) {
        return false;
    }
}

}  // namespace

std::optional<DriverStack> named_driver(const std::string& flag, bool simulates) {
    if (!flag.empty()) return DriverStack(flag);
    const auto dir = simulates ? environment::variable("ZESHIM_DRIVER") : std::nullopt;
    return dir ? std::optional(DriverStack(*dir)) : std::nullopt;
}

void use_named_driver(const std::string& flag, bool simulates) {
    const std::optional<DriverStack> stack = named_driver(flag, simulates);
    if (!stack) return;
    if (!stack->is_in_use()) throw MoveToStack{*stack};
    set_variable("ZESHIM_DRIVER", stack->dir());
}

std::optional<DriverStack> spare_driver() {
    return is_driver_chosen() || was_started_through_linker() ? std::nullopt
                                                              : DriverStack::from_setup();
}

void move_to_spare_driver(const Probe::Plan& plan, Input input) {
    const std::optional<DriverStack> spare = spare_driver();
    if (!spare) return;
    std::optional<std::string> cause;
    try {
        cause = why_cannot_simulate(Probe(plan, [](LevelZero& level_zero) { level_zero.gpus(); }));
    } catch (const CommandError&) {
        return;  // the library is missing, which the command reports in its turn
    }
    if (!cause) return;
    say_driver_change(plan.device.value().family + ": " + *cause, *spare);
    throw MoveToStack{*spare, input};
}

std::optional<std::string> why_cannot_simulate(const Probe& probe) {
    const Trace& trace = probe.trace();
    const std::vector<std::string> failure = probe.failure();
    if (failure.empty() || probe.has_device()) return std::nullopt;
    if (probe.lacks_device()) return failure.front();
    if (trace.loader.get().empty()) return "this system has no Level Zero loader";
    if (trace.driver.get().empty()) return "this system has no Level Zero driver of Intel's";
    return fmt::format("{} cannot simulate this device", trace.driver.get());
}

std::optional<std::string> why_outdated(Probe::Plan plan) {
    const Probe probe = try_current_spirv(std::move(plan));
    if (probe.failure().empty() || why_cannot_simulate(probe)) return std::nullopt;
    return why_failed_spirv(probe);
}

std::optional<DriverStack> driver_for_program(const std::string& program,
                                              const SimulatedDevice& device, bool speaks) {
    std::optional<DriverStack> spare = spare_driver();
    const bool is_linker = program.substr(program.rfind('/') + 1).starts_with("ld-linux");
    if (is_driver_chosen() || is_linker || was_started_through_linker() || (!spare && !speaks))
        return std::nullopt;
    const Probe probe = try_current_spirv({.device = device});
    std::optional<std::string> cause = why_cannot_simulate(probe);
    if (!cause && !probe.failure().empty() && !calls_level_zero_itself(program))
        cause = why_failed_spirv(probe);
    if (!cause) return std::nullopt;
    if (speaks && spare) say_driver_change(*cause, *spare);
    if (!spare) say(fmt::format("{}; {}", *cause, way_to_a_driver));
    return spare;
}

void say_driver_change(const std::string& cause, const DriverStack& spare) {
    say(fmt::format("{}; using the driver in {}", cause, spare.dir()));
}

}  // namespace zeshim::cli
