#pragma once

#include <string>
#include <vector>

// A child's output, kept out of the command's own and shown only if the child fails.
namespace zeshim::cli {

// Sends this process's stdout and stderr to a file.
void capture_output(const std::string& path);

// The last few of such a file. A missing file has none.
std::vector<std::string> last_lines(const std::string& path);

// The first as a message, and the rest indented below it.
void say_lines(const std::string& subject, const std::vector<std::string>& lines);

}  // namespace zeshim::cli
