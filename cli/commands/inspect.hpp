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

// Applies the configuration and reads the files, of which one must hold a kernel.
std::vector<InputModule> read_files(const FileInput& input);

// The same, and builds them. The caller has called `use_named_driver`.
std::unique_ptr<Inspection> inspect_files(const FileInput& input, InspectionRequest request);

struct InspectOptions {
    FileInput input;
    std::vector<std::string> devices;  // none: the input's own, or else the machine's first GPU
    std::string app;
    bool as_built = false;
    ReportStyle style;
};

int run_inspect(const InspectOptions& options);

}  // namespace zeshim::cli
