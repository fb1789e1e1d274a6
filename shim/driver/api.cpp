#include "shim/driver/api.hpp"

#include <fmt/core.h>

namespace zeshim {

namespace {

ReasonCode reason_for(ze_result_t result) {
    if (result == ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION) return ReasonCode::group_too_small;
    if (result == ZE_RESULT_ERROR_INVALID_NATIVE_BINARY) return ReasonCode::not_loadable;
    return ReasonCode::build_failed;
}

const char* remark_on(ze_result_t result) {
    return reason_for(result) == ReasonCode::not_loadable
               ? ": the driver does not take the binary as it is"
               : "";
}

}  // namespace

DriverError::DriverError(const char* call, ze_result_t result)
    : BackendError(fmt::format("{} returned {:#x}{}", call, static_cast<std::uint32_t>(result),
                               remark_on(result)),
                   result, reason_for(result)) {}

}  // namespace zeshim
