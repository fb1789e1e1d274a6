#pragma once

#include <optional>

#include "formats/module_source.hpp"
#include "policies/reason.hpp"

// One build, as data that can go to another process and come back.
namespace zeshim::engine {

// Where a worker compiles.
enum class Site : std::uint8_t { no_gpu, own_gpu };

struct Job {
    ModuleSource source;
    // Variables for the compiler, which take effect only in a new process.
    std::vector<std::string> environment;
    Site site = Site::no_gpu;
    // A driver with no GPU must be told to use bindless addressing, where a real one knows.
    bool is_bindless = false;
};

struct Failure {
    Reason reason;
    std::optional<std::uint32_t> error_code;  // the driver's

    ZESHIM_FIELDS(reason, error_code)
};

struct JobResult {
    std::optional<Failure> failure;  // if set, there is no binary
    Bytes binary;

    ZESHIM_FIELDS(failure, binary)
};

}  // namespace zeshim::engine
