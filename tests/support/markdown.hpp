// Reads the manual's pages, so that tests can run what they show.
#pragma once

#include "tests/support/process.hpp"

namespace zeshim::test {

// Returns the lines of each fenced block in that language. `page` is relative to the source tree.
inline std::vector<Arguments> code_blocks(const std::string& page, const std::string& language) {
    std::vector<Arguments> blocks;
    bool is_inside = false;
    for (const std::string& line : lines(read_file(source_path(page)))) {
        if (line.starts_with("```")) {
            is_inside = line == "```" + language;
            if (is_inside) blocks.emplace_back();
        } else if (is_inside) {
            blocks.back().push_back(line);
        }
    }
    return blocks;
}

inline std::string joined_lines(const Arguments& block) {
    std::string text;
    for (const std::string& line : block) text += line + '\n';
    return text;
}

}  // namespace zeshim::test
