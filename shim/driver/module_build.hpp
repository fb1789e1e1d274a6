#pragma once

#include <optional>

#include "base/hash.hpp"
#include "formats/module_source.hpp"
#include "policies/rebuild/case.hpp"
#include "shim/driver/api.hpp"

// Between zeModuleCreate's descriptor and a ModuleSource, in both directions.
namespace zeshim {

struct Request {
    ModuleSource source;  // with no input if there is an obstacle
    Hash input;
    std::optional<Reason> obstacle;
};

// Copies what the descriptor points to: the caller's buffers are its own again after the call.
Request read_descriptor(const ze_module_desc_t& descriptor);

struct Build {
    ze_result_t result = ZE_RESULT_ERROR_UNKNOWN;
    Owned<ze_module_handle_t> module;
    Owned<ze_module_build_log_handle_t> log;
};

enum class BuildLog : bool { unwanted, wanted };

Build build_module(const Api& api, ze_context_handle_t context, ze_device_handle_t device,
                   const ModuleSource& source, BuildLog log);

// Empty for a null handle.
std::string read_build_log(const Api& api, ze_module_build_log_handle_t log);

}  // namespace zeshim
