#pragma once

#include <string>
#include <vector>

#include "formats/module_source.hpp"
#include "formats/offline/images.hpp"

// Finds the modules in the files and folders that a user names.
namespace zeshim::cli {

struct InputModule {
    std::string file;
    ModuleSource source;
    offline::Image image;               // without its code; it decides the runtime's options
    std::vector<std::string> kernels;   // empty for OpenCL C, whose kernels are not yet known
    std::vector<std::string> families;  // the devices that a dump or a native binary is for
    // The program that a dump names, or else the name of the file or folder that the user gave.
    std::string program;
    std::vector<Bytes> runtime_libraries;  // the libraries that its runtime links to the module
    bool is_dump = false;
    bool is_trial = false;  // a dump of one of zeshim's own builds
    // These identify the device that a dump was made on.
    std::uint32_t ip_version = 0;
    std::uint32_t pci_id = 0;
};

// Throws CommandError for a named file that cannot be used. Such a file inside a named folder is
// reported and skipped.
std::vector<InputModule> read_inputs(const std::vector<std::string>& paths);

// Returns whether `read_inputs` is likely to find a module at the path. Never reads a pipe.
bool holds_gpu_code(const std::string& path);

}  // namespace zeshim::cli
