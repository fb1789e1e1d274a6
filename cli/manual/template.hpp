#pragma once

#include <map>
#include <string>

namespace zeshim::cli::manual {

// Maps a placeholder's name to the whole lines of text that replace it.
using Parts = std::map<std::string, std::string>;

// Returns the file at `path`, with each line `@name@` replaced by the part of that name. Throws
// unless placeholders and parts match one to one, so that nothing declared is left out.
std::string filled_template(const std::string& path, Parts parts);

}  // namespace zeshim::cli::manual
