#pragma once

#include <string>

#include "base/file.hpp"

namespace zeshim {

// Creates the folder if need be, and refuses another user's symlink in its place.
// With `prune`, the oldest runs that have ended leave the default folder. A folder that the user
// named is theirs.
File open_log_folder(const std::string& dir, bool prune);

}  // namespace zeshim
