#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/process/driver_stack.hpp"
#include "cli/process/probe.hpp"

// Which driver a command simulates on: the one that the user names, or else the system's, or else
// the one that scripts/setup has unpacked.
namespace zeshim::cli {

// By `flag`, or else by ZESHIM_DRIVER, which counts only for a command that simulates.
std::optional<DriverStack> named_driver(const std::string& flag, bool simulates);

// Throws MoveToStack unless this process is on the named driver, or none is named.
void use_named_driver(const std::string& flag, bool simulates);

// The stack to take where the system's driver will not do. There is none once the user has chosen a
// driver in any way.
std::optional<DriverStack> spare_driver();

// Throws MoveToStack if only the spare driver can simulate the plan's device.
void move_to_spare_driver(const Probe::Plan& plan, Input input);

// Why the driver could not be started for the probe's simulated device, if so.
std::optional<std::string> why_cannot_simulate(const Probe& probe);

// Why the driver cannot compile what today's DPC++ writes, if so. It is tried in a child process.
std::optional<std::string> why_outdated(Probe::Plan plan);

// The spare driver, if the system's cannot run this program on that device. Only a process that
// `speaks` says why, or how to get one.
std::optional<DriverStack> driver_for_program(const std::string& program,
                                              const SimulatedDevice& device, bool speaks);

// Says that the spare driver is used for this cause.
void say_driver_change(const std::string& cause, const DriverStack& spare);

inline constexpr const char* way_to_a_driver =
    "`scripts/setup demo` in zeshim's source unpacks a current driver, and --driver DIR names one "
    "that you have unpacked";

}  // namespace zeshim::cli
