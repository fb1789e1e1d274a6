#pragma once

#include "engine/module.hpp"
#include "shim/driver/api.hpp"

// Between zeModuleCreate's descriptor and a ModuleSource, in both directions.
namespace zeshim {

// Copies what the descriptor points to: the caller's buffers are its own again after the call.
engine::ModuleRequest read_descriptor(const ze_module_desc_t& descriptor);

struct Build {
    ze_result_t result = ZE_RESULT_ERROR_UNKNOWN;
    Owned<ze_module_handle_t> module;
    Owned<ze_module_build_log_handle_t> log;
};

enum class BuildLog : bool { unwanted, wanted };

// On the calling thread.
Build build_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                   const ModuleSource& source, BuildLog log);

// The driver takes this very code, or else refuses it, which throws DriverError. Even loading needs
// more stack than a caller may have.
Build load_binary(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                  const Bytes& binary, BuildLog log);

// Empty for a null handle.
std::string read_build_log(const Api& api, ze_module_build_log_handle_t log);

}  // namespace zeshim
