#pragma once

#include <optional>
#include <string>

#include "cli/process/folders.hpp"

namespace zeshim::cli {

// Adds the library to this process's LD_PRELOAD, for children that run while this object lives.
class Preload {
public:
    Preload();

    bool needs_cleanup() const { return link_folder_.has_value(); }

private:
    std::optional<TempFolder> link_folder_;
};

}  // namespace zeshim::cli
