#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/commands/inspect/inspection.hpp"
#include "cli/config_flags.hpp"
#include "cli/output/report.hpp"

namespace zeshim::cli {

// What to build, for every command that takes programs and modules.
struct FileInput {
    std::vector<std::string> files;
    std::string build_options;
    ConfigFlags config;
    std::string driver;
};

// Applies the configuration and reads the files. Throws if no file holds a kernel.
std::vector<InputModule> read_files(const FileInput& input);

// Calls `read_files`, and builds the modules. The caller must have called `use_named_driver`.
std::unique_ptr<Inspection> inspect_files(const FileInput& input, InspectionRequest request);

struct InspectOptions {
    FileInput input;
    // If no device is named, the input's own devices are used, or else the machine's first GPU.
    std::vector<std::string> devices;
    std::string app;
    bool as_built = false;
    ReportStyle style;
};

int run_inspect(const InspectOptions& options);

}  // namespace zeshim::cli
