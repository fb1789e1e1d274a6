#include "shim/driver/api.hpp"

#include <fmt/core.h>

namespace zeshim {

DriverError::DriverError(const char* call, ze_result_t result)
    : std::runtime_error(fmt::format("{} returned {:#x}{}", call,
                                     static_cast<std::uint32_t>(result),
                                     result == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY
                                         ? ": the driver does not take the binary as it is"
                                         : "")),
      code(result),
      reason(result == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY ? ReasonCode::not_loadable
                                                             : ReasonCode::build_failed) {}

}  // namespace zeshim
