#pragma once

#include <string>
#include <vector>

#include "formats/module_source.hpp"
#include "formats/offline/images.hpp"

// From the files and folders that a user names to the modules in them.
namespace zeshim::cli {

struct InputModule {
    std::string file;
    ModuleSource source;
    offline::Image image;               // without its code: what decides the runtime's options
    std::vector<std::string> kernels;   // none are known of OpenCL C
    std::vector<std::string> families;  // of a dump or a native binary: the devices that it is for
    std::string
        program;  // that a dump names, or else the name of the file or folder that was given
    std::vector<Bytes> runtime_libraries;  // that its runtime links to it
    bool is_dump = false;
    bool is_trial = false;  // a dump of one of zeshim's own builds
    // Of the device that a dump was made on.
    std::uint32_t ip_version = 0;
    std::uint32_t pci_id = 0;
};

// Throws CommandError for a named file that cannot be used. In a folder it says so, and goes on.
std::vector<InputModule> read_inputs(const std::vector<std::string>& paths);

// Whether `read_inputs` is likely to find something there. It reads no pipe.
bool holds_gpu_code(const std::string& path);

}  // namespace zeshim::cli
