#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace zeshim {

// Reads the user's source files, if they still exist. Each file is read once.
class SourceFiles {
public:
    // Returns a line with tabs as spaces, cut at 200 bytes. `number` counts from 1.
    std::optional<std::string> line(const std::string& path, std::uint32_t number);

private:
    std::map<std::string, std::vector<std::string>> files_;
};

// Returns the path relative to the working directory if it lies there, and otherwise unchanged.
std::string shown_path(const std::string& path);

}  // namespace zeshim
