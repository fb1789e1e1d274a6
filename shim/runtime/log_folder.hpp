#pragma once

#include <string>

#include "formats/file.hpp"

namespace zeshim {

// Creates the folder if need be, and refuses another user's symlink in its place.
// With `prune`, the oldest runs leave the default folder; a folder that the user named is theirs.
File open_log_folder(const std::string& dir, bool prune);

}  // namespace zeshim
