#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the dynamic linker has loaded into this process.
namespace zeshim {

struct LoadedLibrary {
    std::string path;  // as the linker has it, which may be relative
    std::string soname;
    std::vector<std::string> needed;
    std::uintptr_t base = 0;

    std::string_view file_name() const {
        return std::string_view(path).substr(path.rfind('/') + 1);
    }
};

std::vector<LoadedLibrary> loaded_libraries();

// Returns `roots` and all libraries that they need, each after its own dependencies.
std::vector<const LoadedLibrary*> with_dependencies(const std::vector<LoadedLibrary>& all,
                                                    const std::vector<const LoadedLibrary*>& roots);

// Returns the folders that a dlopen from the given library would search before the system's.
std::vector<std::string> search_folders(const std::string& library_path);
bool is_system_folder(std::string_view folder);

// Returns the path of the dynamic linker that runs this process.
std::string dynamic_linker(const std::vector<LoadedLibrary>& all);

}  // namespace zeshim
