#pragma once

#include <type_traits>

#include "shim/driver/api.hpp"
#include "shim/hooks/fast_launch.hpp"
#include "shim/runtime.hpp"

// Declares one function for each HOOK row. It takes the real functions of the caller's route, then
// the hooked call's parameters.
namespace zeshim::hooks {

template <typename Value>
using Passed = std::conditional_t<std::is_class_v<Value>, const Value&, Value>;

template <typename Signature>
struct WithApi;
template <typename... Parameters>
struct WithApi<ze_result_t(Parameters...)> {
    using Type = ze_result_t(const Api&, Passed<Parameters>...);
};

#define ZESHIM_DECLARE(name, ...) WithApi<signature::name>::Type name;
ZESHIM_FUNCTIONS(ZESHIM_DECLARE, ZESHIM_IGNORE)
#undef ZESHIM_DECLARE

// Returns whether the shim offers this function where the loader or the driver lacks it.
bool supplies(const char* name) noexcept;

}  // namespace zeshim::hooks
