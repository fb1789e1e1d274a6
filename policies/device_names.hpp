#pragma once

#include <string_view>

#include "policies/device.hpp"

// How people name a device, in rules and in flags alike. Letter case plays no part.
namespace zeshim {

// `pattern` is a family, a name or a PCI id, or a glob over one of them.
bool matches_device(std::string_view pattern, const DeviceInfo& device);

// As much of a device as its family, name or PCI id tells.
DeviceInfo device_called(std::string_view typed);

}  // namespace zeshim
