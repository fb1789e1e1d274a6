#pragma once

#include <map>
#include <string>

namespace zeshim::cli::manual {

// Whole lines of text, by the name of their placeholder.
using Parts = std::map<std::string, std::string>;

// The file at `path`, with each line `@name@` replaced by that part. Throws unless placeholders and
// parts pair off, so that nothing declared is left out.
std::string filled_template(const std::string& path, Parts parts);

}  // namespace zeshim::cli::manual
