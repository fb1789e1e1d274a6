#include "shim/driver/api.hpp"

#include <fmt/core.h>

namespace zeshim {

DriverError::DriverError(const char* call, ze_result_t result)
    : BackendError(
          fmt::format("{} returned {:#x}", call, static_cast<std::uint32_t>(result)), result,
          result == ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION ? ReasonCode::group_too_small
                                                                 : ReasonCode::build_failed) {}

}  // namespace zeshim
