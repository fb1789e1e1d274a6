#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/process/driver_stack.hpp"
#include "cli/process/probe.hpp"

// Chooses the driver that a command simulates on: the driver that the user names, or else the
// system's, or else the spare driver, which scripts/setup has unpacked.
namespace zeshim::cli {

// Returns the driver that `flag` names, or else ZESHIM_DRIVER. The variable counts only for a
// command that simulates.
std::optional<DriverStack> named_driver(const std::string& flag, bool simulates);

// Throws MoveToStack if the user has named a driver that this process is not running on.
void use_named_driver(const std::string& flag, bool simulates);

// Returns the stack to use when the system's driver will not do. There is no spare driver once the
// user has chosen a driver in any way.
std::optional<DriverStack> spare_driver();

// Throws MoveToStack if only the spare driver can simulate the plan's device.
void move_to_spare_driver(const Probe::Plan& plan, Input input);

// Returns why the driver could not start for the probe's simulated device, or nothing if it could.
std::optional<std::string> why_cannot_simulate(const Probe& probe);

// Returns why the driver cannot compile the SPIR-V of current DPC++, or nothing if it can. The
// trial runs in a child process.
std::optional<std::string> why_outdated(Probe::Plan plan);

// Returns the spare driver if the system's driver cannot run the program on the device. Only a
// process that `speaks` tells the user why, or how to get a driver.
std::optional<DriverStack> driver_for_program(const std::string& program,
                                              const SimulatedDevice& device, bool speaks);

// Tells the user that the spare driver is used, and why.
void say_driver_change(const std::string& cause, const DriverStack& spare);

inline constexpr const char* way_to_a_driver =
    "`scripts/setup demo` in zeshim's source unpacks a current driver, and --driver DIR names one "
    "that you have unpacked";

}  // namespace zeshim::cli
