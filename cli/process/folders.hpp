#pragma once

#include <optional>
#include <string>
#include <vector>

namespace zeshim::cli {

// A new private folder, removed with all that it holds.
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

// Why files could not be put in this folder, even by creating it first. Changes nothing.
std::optional<std::string> why_not_writable(const std::string& folder);

// Throws CommandError if writing `output` would destroy one of the inputs.
void require_apart(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace zeshim::cli
