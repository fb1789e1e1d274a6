#include "policies/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "base/text.hpp"
#include "policies/config/spelling.hpp"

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

// For drivers too old to report an IP version, and for ids that people type. The first fit counts.
constexpr std::array pci_families{
    Range{0x9a40, 0x9aff, "tgllp"}, Range{0x4c80, 0x4c9f, "rkl"}, Range{0x4626, 0x46df, "adl"},
    Range{0xa720, 0xa7bf, "adl"},   Range{0x4905, 0x4909, "dg1"}, Range{0x4f80, 0x4f88, "dg2"},
    Range{0x5690, 0x56cf, "dg2"},   Range{0x0bd0, 0x0bdb, "pvc"}, Range{0x0b69, 0x0b6e, "pvc"},
    Range{0x7d41, 0x7d41, "arl"},   Range{0x7d51, 0x7d51, "arl"}, Range{0x7d67, 0x7d67, "arl"},
    Range{0x7dd1, 0x7dd1, "arl"},   Range{0x7d40, 0x7dd5, "mtl"}, Range{0xe200, 0xe22f, "bmg"},
    Range{0x6420, 0x64b0, "lnl"},   Range{0xb080, 0xb0bf, "ptl"}, Range{0xfd80, 0xfd81, "wcl"},
    Range{0xd740, 0xd75f, "nvl"},   Range{0x674c, 0x6750, "cri"},
};

template <std::size_t N>
std::string family_in(const std::array<Range, N>& ranges, std::uint32_t value) {
    for (const Range& range : ranges) {
        if (range.first <= value && value <= range.last) return std::string(range.family);
    }
    return "unknown";
}

std::uint32_t architecture(std::uint32_t ip_version) { return ip_version >> 22; }
std::uint32_t release(std::uint32_t ip_version) { return (ip_version >> 14) & 0xff; }

// Up to Xe3 the threads of an EU share this many. Later families have no fewer.
constexpr std::uint32_t registers_per_eu = 1024;

// A group may span two subslices where the driver pairs them, which shows in the device's limit.
std::uint32_t eus_for_a_group(const DeviceInfo& device) {
    if (device.simd_widths.empty()) return device.eus_per_subslice;
    const std::uint32_t items_per_eu = device.threads_per_eu * device.simd_widths.front();
    if (items_per_eu == 0) return device.eus_per_subslice;
    return std::max(device.eus_per_subslice, device.max_group_items / items_per_eu);
}

std::string normalised(std::string_view typed) { return config::lowered(config::trimmed(typed)); }

// "mtl-h" and "bmg-g21" are the simulator's and the compiler's names within a family.
std::string family_part(const std::string& name) { return name.substr(0, name.find('-')); }

// "e20b", "0xe20b", "8086:e20b" or "8086:0xe20b". Empty for anything else.
std::optional<std::uint32_t> parse_pci_id(std::string_view typed) {
    const std::string word = normalised(typed);
    std::string_view digits = word;
    for (const std::string_view prefix : {"0x8086:", "8086:", "0x"}) {
        if (digits.starts_with(prefix)) digits.remove_prefix(prefix.size());
    }
    std::uint16_t id = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), id, 16);
    if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
    return id;
}

}  // namespace

std::string device_family(std::uint32_t ip_version, std::uint32_t pci_id) {
    if (ip_version == 0) return family_in(pci_families, pci_id);

    return family_in(ip_families, architecture(ip_version) * 100 + release(ip_version));
}

std::string model_name(std::uint32_t ip_version, std::uint32_t pci_id) {
    if (ip_version == 0) return fmt::format("{:#06x}", pci_id);
    return fmt::format("{}.{}.{}", architecture(ip_version), release(ip_version),
                       ip_version & 0x3fff);
}

std::optional<DeviceInfo> device_of_model(std::string_view name) {
    if (const auto id = parse_pci_id(name))
        return DeviceInfo{.family = device_family(0, *id), .pci_id = *id};
    const std::vector<std::string_view> parts = split(name, ".");
    if (parts.size() != 3) return std::nullopt;
    std::uint32_t version = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        std::uint32_t number = 0;
        std::from_chars(parts[i].begin(), parts[i].end(), number);
        version |= number << std::array{22, 14, 0}.at(i);
    }
    if (model_name(version, 0) != name) return std::nullopt;
    return DeviceInfo{.family = device_family(version, 0), .ip_version = version};
}

bool is_xe_lp(const std::string& family) {
    return family == "tgllp" || family == "rkl" || family == "adl" || family == "dg1";
}

std::vector<std::uint32_t> family_register_sizes(const std::string& family) {
    if (is_xe_lp(family)) return {128};
    if (family == "dg2" || family == "pvc" || family == "mtl" || family == "arl") return {128, 256};
    return {};
}

// A register holds one 32-bit value for each work-item of the narrowest width. Driver 22.43 lists
// a width for pvc that it does not have.
std::uint32_t register_bytes(const DeviceInfo& device) {
    const bool has_simd8 = !device.simd_widths.empty() && device.simd_widths.front() == 8;
    return has_simd8 && device.family != "pvc" ? 32 : 64;
}

// On pvc it allocates for 16 threads an EU, of which there are 8.
std::uint64_t private_memory_threads(const DeviceInfo& device) {
    return std::uint64_t{device.hardware_threads} * (device.family == "pvc" ? 2 : 1);
}

// Level Zero has no query for it. These are the most that the driver asks the hardware for.
std::uint32_t subslice_local_bytes(const DeviceInfo& device) {
    // DG2-G11, and the Arrow Lake parts that have Meteor Lake's GPU.
    constexpr auto smaller_parts = std::to_array<std::uint32_t>(
        {0x4f87, 0x4f88, 0x5693, 0x5694, 0x5695, 0x56a5, 0x56a6, 0x56b0, 0x56b1, 0x56ba, 0x56bb,
         0x56bc, 0x56bd, 0x56c1, 0x7d41, 0x7d67});
    if (device.family == "mtl" || std::ranges::count(smaller_parts, device.pci_id) != 0) {
        return 96 << 10;
    }
    return device.family == "dg2" || device.family == "arl" ? 128 << 10 : device.max_local_bytes;
}

std::optional<std::uint32_t> threads_per_eu(const DeviceInfo& device, std::uint32_t registers) {
    constexpr std::uint32_t last_known_architecture = 30;
    if (registers == 0 || device.threads_per_eu == 0 ||
        architecture(device.ip_version) > last_known_architecture) {
        return std::nullopt;
    }
    return std::min(device.threads_per_eu, registers_per_eu / registers);
}

// The driver's own limit is too high for the vector back end, and at 320 and 448 registers.
std::uint32_t group_limit(const DeviceInfo& device, const BuildShape& build) {
    const bool halves = build.registers >= large_registers && build.simd != 32;
    const std::uint32_t by_rule = halves ? device.max_group_items / 2 : device.max_group_items;
    const std::uint32_t accepted = build.driver_limit != 0 ? build.driver_limit : by_rule;
    const std::uint32_t threads = build.threads_per_eu.value_or(
        build.registers == 0 ? 0 : registers_per_eu / build.registers);
    const std::uint64_t resident = std::uint64_t{eus_for_a_group(device)} * threads * build.simd;
    return resident != 0 && resident < accepted ? static_cast<std::uint32_t>(resident) : accepted;
}

bool matches_device(std::string_view pattern, const DeviceInfo& device) {
    if (const auto id = parse_pci_id(pattern)) return *id == device.pci_id;
    const std::string glob = normalised(pattern);
    const auto matches = [&](const std::string& name) {
        return !name.empty() && matches_glob(glob, name);
    };
    if (matches(device.family) || family_part(glob) == device.family ||
        matches(normalised(device.name))) {
        return true;
    }
    const std::string id = fmt::format("{:04x}", device.pci_id);
    // Other globs are meant for a name: "*Xe*" must not match "0xe20b".
    const bool is_for_id =
        glob.starts_with("0x") || glob.starts_with("8086:") || glob.find(id) != std::string::npos;
    return device.pci_id != 0 && is_for_id && (matches("0x" + id) || matches("8086:" + id));
}

DeviceInfo device_called(std::string_view typed) {
    if (const auto id = parse_pci_id(typed))
        return {.family = device_family(0, *id), .pci_id = *id};
    return {.family = family_part(normalised(typed)), .name = std::string(typed)};
}

}  // namespace zeshim
