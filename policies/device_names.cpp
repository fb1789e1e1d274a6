#include "policies/device_names.hpp"

#include <fmt/core.h>

#include <charconv>

#include "policies/config/spelling.hpp"

namespace zeshim {
namespace {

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
