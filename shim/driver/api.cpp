#include "shim/driver/api.hpp"

#include <fmt/core.h>

namespace zeshim {

DriverError::DriverError(const char* call, ze_result_t result)
    : std::runtime_error(
          fmt::format("{} returned {:#x}", call, static_cast<std::uint32_t>(result))),
      code(result) {}

}  // namespace zeshim
