#pragma once

#include <string>

#include "base/file.hpp"

namespace zeshim {

// Creates the folder if need be, and refuses another user's symlink in its place. `prune` removes
// the oldest finished runs from the default folder, but never from one that the user named.
File open_log_folder(const std::string& dir, bool prune);

}  // namespace zeshim
