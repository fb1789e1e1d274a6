#pragma once

#include <optional>
#include <string>
#include <vector>

namespace zeshim::cli {

// A new private folder, which the destructor removes with all that it holds.
class TempFolder {
public:
    TempFolder();
    ~TempFolder();
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;

    const std::string& path() const { return path_; }

private:
    std::string path_;
};

// Returns why files could not be put in this folder, even after creating it, or nothing if they
// could. Changes nothing on disk.
std::optional<std::string> why_not_writable(const std::string& folder);

// Throws CommandError if writing `output` would destroy one of the inputs.
void require_apart(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace zeshim::cli
