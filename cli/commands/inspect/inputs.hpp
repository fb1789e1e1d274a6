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
    bool is_dump = false;
};

// Throws CommandError for a named file that cannot be used. In a folder it says so, and goes on.
std::vector<InputModule> read_inputs(const std::vector<std::string>& paths);

}  // namespace zeshim::cli
