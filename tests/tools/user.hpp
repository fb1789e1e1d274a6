#pragma once

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "tests/support/process.hpp"

namespace zeshim::test {

// Someone with a home folder of their own, on a machine with no site configuration.
struct User {
    Command command(const Arguments& arguments, const Environment& more = {}) const {
        const Environment home{{"HOME", dir.path()}, {"ZESHIM_SITE_CONFIG", "/dev/null"}};
        return {joined({zeshim_command()}, arguments), merged(home, more), dir.path()};
    }

    Outcome zeshim(const Arguments& arguments, const Environment& more = {}) const {
        return run(command(arguments, more));
    }

    TempDir dir;
};

// Returns whether a single line of stdout holds all of `parts`.
inline bool has_line(const Outcome& outcome, const std::vector<std::string>& parts) {
    UNSCOPED_INFO(outcome);
    return std::ranges::any_of(lines(outcome.out), [&](const std::string& line) {
        return std::ranges::all_of(parts, [&](auto& part) { return contains(line, part); });
    });
}

}  // namespace zeshim::test
