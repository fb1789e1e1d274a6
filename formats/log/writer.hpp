#pragma once

#include <string>

#include "formats/log/records.hpp"

namespace zeshim::log {

// Returns a record of any type as one JSON object and a newline. Invalid UTF-8 becomes U+FFFD, and
// text is cut so that the line stays below max_line_bytes.
std::string to_line(const Stamp& stamp, AnyRecord record);
std::string to_line(const Stamp& stamp, const auto& record) {
    return to_line(stamp, AnyRecord(&record));
}

}  // namespace zeshim::log
