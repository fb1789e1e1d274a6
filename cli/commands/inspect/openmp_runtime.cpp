#include "cli/commands/inspect/openmp_runtime.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/file.hpp"
#include "base/text.hpp"
#include "formats/spirv/linkage.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

// In the runtime's own order. Later runtimes have no such files.
std::vector<std::string> openmp_library_files() {
    const std::string folders = environment::variable("LD_LIBRARY_PATH").value_or("");
    std::vector<std::string> files;
    for (const std::string_view folder : split(folders, ":")) {
        if (!std::filesystem::exists(fmt::format("{}/libomptarget.so", folder))) continue;
        for (const char* name :
             {"cassert", "cmath", "cmath-fp64", "complex", "complex-fp64", "cstring"}) {
            std::string file = fmt::format("{}/libomp-fallback-{}.spv", folder, name);
            if (std::filesystem::exists(file)) files.push_back(std::move(file));
        }
        break;
    }
    return files;
}

}  // namespace

void add_openmp_runtime(InputModule& module) {
    if (module.image.runtime != offline::Runtime::openmp || module.source.native) return;
    const std::vector<std::string> files = openmp_library_files();
    if (files.empty()) return;
    module.image.options += " -cl-match-sincospi";
    const auto linkage_of = [](const Bytes& code) {
        return spirv::linkage_of(spirv::Module(code));
    };
    const std::set<std::string> imports =
        linkage_of(module.source.inputs.at(0).code).imported_functions;
    std::vector<Bytes> libraries;
    bool is_needed = false;
    for (const std::string& file : files) {
        for (const std::string& name :
             linkage_of(libraries.emplace_back(read_file(file, max_module_bytes))).exported)
            is_needed = is_needed || imports.contains(name);
    }
    if (is_needed) module.runtime_libraries = std::move(libraries);
}

}  // namespace zeshim::cli
