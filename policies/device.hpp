#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

inline constexpr std::uint32_t default_registers = 128;
inline constexpr std::uint32_t large_registers = 256;

// What the policies know about a device and its driver.
struct DeviceInfo {
    std::string family = "unknown";
    std::string name;
    std::uint32_t pci_id = 0;
    std::uint32_t ip_version = 0;               // 0 where the driver does not tell
    std::string driver_version;                 // such as "1.3.24595"
    std::vector<std::uint32_t> register_sizes;  // ascending; empty if unknown
    std::vector<std::uint32_t> simd_widths;     // ascending
    std::uint32_t threads_per_eu = 0;
    std::uint32_t eus_per_subslice = 0;
    std::uint32_t max_group_items = 0;
    std::uint32_t max_local_bytes = 0;
    std::uint32_t hardware_threads = 0;         // of the whole device
    std::optional<std::uint64_t> memory_bytes;  // empty where the driver does not tell
};

// Returns "tgllp", "dg1", "dg2", "pvc", "mtl", "arl", "bmg", "lnl", "ptl" and so on, or "unknown".
std::string device_family(std::uint32_t ip_version, std::uint32_t pci_id);

// Names the compiler's target by IP version, such as "20.1.0", or else by PCI id, such as "0x0bd5".
// Cards with the same chip have the same IP version, and so share their builds.
std::string model_name(std::uint32_t ip_version, std::uint32_t pci_id);
// Reverses `model_name`. Returns nothing for other text.
std::optional<DeviceInfo> device_of_model(std::string_view name);

bool is_xe_lp(const std::string& family);

// Stands in for drivers that cannot be asked. Returns no sizes for an unknown family.
std::vector<std::uint32_t> family_register_sizes(const std::string& family);

// Returns the size of one register.
std::uint32_t register_bytes(const DeviceInfo& device);

// Returns for how many threads the driver allocates a kernel handle's private memory.
std::uint64_t private_memory_threads(const DeviceInfo& device);

// Returns the local memory that the groups on one subslice share, which can be more than one group
// may take.
std::uint32_t subslice_local_bytes(const DeviceInfo& device);

// Returns how many hardware threads an EU holds at this register count, if the family's rule is
// known.
std::optional<std::uint32_t> threads_per_eu(const DeviceInfo& device, std::uint32_t registers);

// The inputs of `group_limit`. The last two are unknown until the build is made.
struct BuildShape {
    std::uint32_t registers = 0;
    std::uint32_t simd = 0;
    std::optional<std::uint32_t> threads_per_eu;
    std::uint32_t driver_limit = 0;  // 0 where the driver cannot be asked
};

// Returns the largest group size that the driver takes and whose threads fit in one subslice.
std::uint32_t group_limit(const DeviceInfo& device, const BuildShape& build);

// `pattern` is a family, a name, a PCI id or a glob over one of these, in any letter case.
bool matches_device(std::string_view pattern, const DeviceInfo& device);

// Returns what a typed family, name or PCI id tells about a device.
DeviceInfo device_called(std::string_view typed);

}  // namespace zeshim
