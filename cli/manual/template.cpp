#include "cli/manual/template.hpp"

#include <fmt/core.h>

#include <fstream>

#include "base/file.hpp"
#include "cli/command.hpp"

namespace zeshim::cli::manual {

std::string filled_template(const std::string& path, Parts parts) {
    std::ifstream file(path);
    if (!file) throw_errno("read", path);
    std::string filled;
    for (std::string line; std::getline(file, line);) {
        if (!line.starts_with('@') || !line.ends_with('@')) {
            filled += line + '\n';
            continue;
        }
        const auto part = parts.extract(line.substr(1, line.size() - 2));
        if (!part) throw CommandError(fmt::format("{}: {} is unknown or repeated", path, line));
        filled += part.mapped();
    }
    if (!parts.empty()) {
        throw CommandError(fmt::format("{} lacks the line @{}@", path, parts.begin()->first));
    }
    return filled;
}

}  // namespace zeshim::cli::manual
