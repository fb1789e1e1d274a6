#pragma once

#include <cstdint>
#include <string>

#include "formats/module_source.hpp"

// A dump is a folder with everything needed to repeat a module's build: its inputs and
// manifest.json.
namespace zeshim {

inline constexpr std::size_t max_manifest_bytes = std::size_t{16} << 20;

struct Dump {
    ModuleSource source;
    std::string module_hash;
    std::string device;  // the family
    std::string device_name;
    std::string driver_version;
    std::uint32_t device_id = 0;
    std::uint32_t ip_version = 0;  // 0 if unknown
    std::string app;               // empty if unknown
};

// Writes the dump to `parent_dir`/`name` and returns that path. The name is made safe, and gets a
// suffix if something else has it. The folder is private and appears whole; any number of processes
// may write the same dump. Throws std::system_error.
std::string write_dump(const std::string& parent_dir, const std::string& name, const Dump& dump);

// `path` is the dump's folder or its manifest. Throws FormatError and std::system_error.
Dump read_dump(const std::string& path);

}  // namespace zeshim
