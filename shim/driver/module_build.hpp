#pragma once

#include "engine/module.hpp"
#include "shim/driver/api.hpp"

// Converts between zeModuleCreate's descriptor and a ModuleSource.
namespace zeshim {

// Copies what the descriptor points to, since the caller may reuse its buffers after the call.
engine::ModuleRequest read_descriptor(const ze_module_desc_t& descriptor);

struct Build {
    ze_result_t result = ZE_RESULT_ERROR_UNKNOWN;
    Owned<ze_module_handle_t> module;
    Owned<ze_module_build_log_handle_t> log;
};

enum class BuildLog : bool { unwanted, wanted };

// Builds on the calling thread.
Build build_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                   const ModuleSource& source, BuildLog log);

// Loads exactly this code, or throws DriverError if the driver refuses it. Uses a large stack,
// since even loading needs more than a caller may have.
Build load_binary(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                  const Bytes& binary, BuildLog log);

// Returns an empty string for a null handle.
std::string read_build_log(const Api& api, ze_module_build_log_handle_t log);

}  // namespace zeshim
