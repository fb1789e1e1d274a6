#pragma once

#include <string_view>

#include "policies/device.hpp"

// How people name a device, in rules and in flags alike. Letter case plays no part.
namespace zeshim {

// "e20b", "0xe20b", "8086:e20b" or "8086:0xe20b". Empty for anything else.
std::optional<std::uint32_t> parse_pci_id(std::string_view typed);

// `pattern` is a family, a name or a PCI id, or a glob over one of them.
bool matches_device(std::string_view pattern, const DeviceInfo& device);

// As much of a device as its family, name or PCI id tells.
DeviceInfo device_called(std::string_view typed);

}  // namespace zeshim
