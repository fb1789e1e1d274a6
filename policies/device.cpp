#include "policies/device.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace zeshim {
namespace {

struct Range {
    std::uint32_t first;
    std::uint32_t last;
    std::string_view family;
};

// Architecture * 100 + release.
constexpr std::array ip_families{
    Range{1200, 1200, "tgllp"}, Range{1201, 1201, "rkl"}, Range{1202, 1204, "adl"},
    Range{1210, 1210, "dg1"},   Range{1255, 1257, "dg2"}, Range{1260, 1261, "pvc"},
    Range{1270, 1271, "mtl"},   Range{1274, 1274, "arl"}, Range{2001, 2002, "bmg"},
    Range{2004, 2004, "lnl"},   Range{3000, 3001, "ptl"}, Range{3003, 3003, "wcl"},
    Range{3004, 3005, "nvl"},   Range{3510, 3510, "nvl"}, Range{3511, 3511, "cri"},
};

// Only the devices of drivers too old to report an IP version.
constexpr std::array pci_families{
    Range{0x9a40, 0x9aff, "tgllp"}, Range{0x4c80, 0x4c9f, "rkl"}, Range{0x4680, 0x46df, "adl"},
    Range{0xa720, 0xa7bf, "adl"},   Range{0x4905, 0x4909, "dg1"}, Range{0x4f80, 0x4f88, "dg2"},
    Range{0x5690, 0x56cf, "dg2"},   Range{0x0bd0, 0x0bdb, "pvc"}, Range{0x0b69, 0x0b6e, "pvc"},
    Range{0x7d40, 0x7dd5, "mtl"},
};

template <std::size_t N>
std::string family_in(const std::array<Range, N>& ranges, std::uint32_t value) {
    for (const Range& range : ranges) {
        if (range.first <= value && value <= range.last) return std::string(range.family);
    }
    return "unknown";
}

std::uint32_t architecture(std::uint32_t ip_version) { return ip_version >> 22; }

}  // namespace

std::string device_family(std::uint32_t ip_version, std::uint32_t pci_id) {
    if (ip_version == 0) return family_in(pci_families, pci_id);
    const std::uint32_t release = (ip_version >> 14) & 0xff;
    return family_in(ip_families, architecture(ip_version) * 100 + release);
}

std::vector<std::uint32_t> family_register_sizes(const std::string& family) {
    if (family == "tgllp" || family == "rkl" || family == "adl" || family == "dg1") return {128};
    if (family == "dg2" || family == "pvc" || family == "mtl" || family == "arl") return {128, 256};
    return {};
}

std::optional<std::uint32_t> threads_per_eu(const DeviceInfo& device, std::uint32_t registers) {
    // Up to Xe3 the threads of an EU share 1,024 registers.
    constexpr std::uint32_t registers_per_eu = 1024;
    constexpr std::uint32_t last_known_architecture = 30;
    if (registers == 0 || device.threads_per_eu == 0 ||
        architecture(device.ip_version) > last_known_architecture) {
        return std::nullopt;
    }
    return std::min(device.threads_per_eu, registers_per_eu / registers);
}

std::uint32_t group_limit(const DeviceInfo& device, std::uint32_t registers, std::uint32_t simd) {
    const bool halves = registers >= large_registers && simd != 32;
    return halves ? device.max_group_items / 2 : device.max_group_items;
}

}  // namespace zeshim
