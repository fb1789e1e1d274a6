#pragma once

#include <level_zero/loader/ze_loader.h>

#include <atomic>
#include <memory>
#include <stdexcept>

#include "policies/reason.hpp"
#include "shim/driver/functions.hpp"
#include "shim/driver/level_zero.hpp"

namespace zeshim {

namespace signature {
#define ZESHIM_SIGNATURE(name, ...) using name = decltype(name);
ZESHIM_FUNCTIONS(ZESHIM_SIGNATURE, ZESHIM_SIGNATURE)
#undef ZESHIM_SIGNATURE
}  // namespace signature

template <typename Signature>
class Function;

// A real Level Zero function. Calling an absent one returns UNSUPPORTED_FEATURE.
template <typename... Parameters>
class Function<ze_result_t(Parameters...)> {
public:
    using Pointer = ze_result_t (*)(Parameters...);

    ze_result_t operator()(Parameters... arguments) const { return pointer()(arguments...); }
    explicit operator bool() const { return pointer() != &absent; }
    Pointer pointer() const { return pointer_.load(std::memory_order_relaxed); }
    void* address() const { return *this ? reinterpret_cast<void*>(pointer()) : nullptr; }

    void bind(void* address) {
        pointer_.store(address ? reinterpret_cast<Pointer>(address) : &absent,
                       std::memory_order_relaxed);
    }

private:
    static ze_result_t absent(Parameters...) { return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE; }

    std::atomic<Pointer> pointer_ = &absent;
};

// The real functions, as one route to the loader offers them. A hook and the work that it starts
// stay on the caller's route: for a client of the DDI tables the exports may never be initialised.
struct Api {
#define ZESHIM_MEMBER(name, ...) Function<signature::name> name;
    ZESHIM_FUNCTIONS(ZESHIM_MEMBER, ZESHIM_MEMBER)
#undef ZESHIM_MEMBER
    // NOLINTBEGIN(readability-identifier-naming)
    Function<decltype(::zelLoaderTranslateHandle)> zelLoaderTranslateHandle;
    // These functions are reached only by extension address.
    Function<decltype(zeshim::zexCounterBasedEventCreate)> zexCounterBasedEventCreate;
    Function<decltype(zeshim::zexKernelSetArgumentVariable)> zexKernelSetArgumentVariable;
    Function<decltype(zeshim::zexKernelSetVariableGroupSize)> zexKernelSetVariableGroupSize;
    Function<decltype(zeshim::zexCommandListAppendVariableLaunchKernel)>
        zexCommandListAppendVariableLaunchKernel;
    // NOLINTEND(readability-identifier-naming)
};

template <typename Handle>
struct Destroyer {
    ze_result_t (*destroy)(Handle) = nullptr;
    void operator()(Handle handle) const { destroy(handle); }
};

template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Handle>>;

template <typename Handle>
Owned<Handle> own(Handle handle, const Function<ze_result_t(Handle)>& destroy) {
    return Owned<Handle>(handle, {destroy.pointer()});
}

// Thrown when the driver refuses one of the shim's own calls.
class DriverError : public std::runtime_error {
public:
    DriverError(const char* call, ze_result_t result);

    std::uint32_t code;
    ReasonCode reason;
};

inline void check(ze_result_t result, const char* call) {
    if (result != ZE_RESULT_SUCCESS) throw DriverError(call, result);
}

}  // namespace zeshim
