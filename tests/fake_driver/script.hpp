#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"
#include "tests/fake_driver/calls.hpp"
#include "tests/fake_driver/workers.hpp"

// A test steers the fake driver through a `Script`, and sees what happened in a `Record`. Touch
// either only while no other thread is inside the driver.
namespace zeshim::fake {

enum class Profile : std::uint8_t {
    old,  // API 1.3: no pNext queries, rounded spills, no check of a kernel's group limit
    extension_only,  // API 1.13: launches with arguments, and mutable commands, are offered only
                     // as extension addresses
    current,         // API 1.16
};

// What the compiler makes of a kernel. The last variant that matches a build applies.
struct Variant {
    std::uint32_t registers = 0;      // matches this register count; 0 is any
    std::uint32_t required_simd = 0;  // matches if the SPIR-V requires this width; 0 is any
    bool with_local_memory = false;   // matches only if the SPIR-V has a Workgroup variable
    std::string with_flag;            // matches only if the flags or IGC_VISAOptions hold this

    std::uint32_t spill = 0;
    std::uint32_t simd = 16;  // unless the SPIR-V requires a width
    std::uint32_t private_bytes = 0;
    std::uint64_t time_ns = 1000;
    std::uint64_t group_time_ns = 0;        // added for each group of a launch
    ze_result_t error = ZE_RESULT_SUCCESS;  // fails the whole module
    std::string error_log;                  // by default it blames the register count
};

struct Script {
    Profile profile = Profile::current;  // set it before zeInit
    std::uint32_t ip_version = (20U << 22) | (1U << 14);
    std::uint32_t pci_id = 0xe20b;
    std::uint32_t driver_build = 30000;
    std::vector<std::uint32_t> register_sizes{128, 256};
    std::uint32_t default_registers = 128;
    std::uint64_t memory_bytes = std::uint64_t{1} << 30;
    // The key is a kernel's name, or "*" and a part of the name. Kernels not listed are healthy.
    std::map<std::string, std::vector<Variant>> kernels;

    std::string injected_option;  // added to builds in this process, but not in workers
    bool cutting_changes_code = false;
    bool needs_gpu = false;  // the driver's no-GPU mode gives different code

    bool binaries_hold_spirv = true;      // never on the old profile
    bool binaries_hold_constants = true;  // never on the old profile
    bool binaries_hold_arguments = true;
    bool binaries_name_variables = false;  // the names tell a sibling where the variables lie
    bool reuse_addresses = false;  // a new handle gets the address of the last one destroyed
    bool keep_history = true;      // off: `builds`, `launches` and `timeline` stay empty

    bool capturing = false;   // the answer when asked whether a list records a command graph
    bool lazy = false;        // work runs only when the host waits for it
    std::uint64_t clock = 0;  // in ticks; timestamps hold the low 32 bits
    // Turns the variant's time into the launch's device time.
    std::function<std::uint64_t(std::uint64_t)> noise;

    // Runs first in every call of this process, outside the driver's lock. An error becomes the
    // call's result.
    std::function<ze_result_t(std::string_view call)> before_call;
};

inline constexpr std::uint64_t ns_per_tick = 50;
inline constexpr std::uint32_t device_group_limit = 1024;
inline constexpr std::uint32_t device_local_bytes = 65536;

using Constants = std::map<std::uint32_t, std::uint64_t>;

// One zeModuleCreate, successful or not.
struct Build {
    bool native = false;
    std::string flags;
    Constants constants;
    std::vector<std::string> kernels;
    std::size_t inputs = 0;
};

// All that the setters can change.
struct KernelState {
    Dim3 group{};
    Dim3 offset{};
    std::uint32_t indirect_access = 0;
    std::uint32_t cache_config = 0;
    std::uint32_t scheduling_hint = 0;
    std::vector<Bytes> arguments;  // for local memory, the size as a size_t; empty if never set
};

// One execution of a kernel.
struct Launch {
    std::string kernel;
    std::uint32_t registers = 0;
    std::uint32_t simd = 0;
    std::uint32_t spill = 0;
    std::uint32_t local_bytes = 0;  // the kernel's own, without its arguments
    std::uint64_t module = 0;       // the module's serial number
    std::string flags;
    Constants constants;
    KernelState state;
    Dim3 count{};
    bool cooperative = false;
    std::uint64_t variable_owner = 0;  // the serial number of the module whose variable it uses
};

struct Record {
    std::vector<Build> builds;
    std::vector<Launch> launches;
    // The timeline is in the device's order. A step holds a kernel's name for a launch, or a handle
    // for a signalled event.
    struct Step {
        std::string kernel;
        const void* event = nullptr;
    };
    std::vector<Step> timeline;
    std::map<std::string_view, std::uint64_t> calls;
    std::size_t live_handles = 0;  // without the driver and its devices
    // Uses that would be undefined on a real driver: dead handles, freed code, oversized groups.
    std::vector<std::string> misuse;
};

struct Driver {
    Script script;
    Record record;  // of this process alone
    Workers* workers = nullptr;
};

}  // namespace zeshim::fake
