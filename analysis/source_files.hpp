#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace zeshim {

// The user's source, where it still is. Each file is read once.
class SourceFiles {
public:
    // Counted from 1, with tabs as spaces, and cut at 200 bytes.
    std::optional<std::string> line(const std::string& path, std::uint32_t number);

private:
    std::map<std::string, std::vector<std::string>> files_;
};

// From the working directory, if it lies under that.
std::string shown_path(const std::string& path);

}  // namespace zeshim
