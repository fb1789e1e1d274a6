// The tutorial's files and commands, as they stand there.
#include <filesystem>
#include <regex>

#include "tests/sharing/login_node.hpp"
#include "tests/support/markdown.hpp"

namespace zeshim::test {
namespace {

struct Step {
    std::string command;
    Arguments shown;
};

std::vector<Step> steps_of(const std::string& page) {
    std::vector<Step> steps;
    for (const Arguments& block : code_blocks(page, "console")) {
        for (const std::string& line : block) {
            if (line.starts_with("$ ")) {
                steps.push_back({line.substr(2)});
            } else if (line != "...") {
                steps.back().shown.push_back(line);
            }
        }
    }
    return steps;
}

// Figures move with the compiler, and the widths of columns move with them. A zero must stay one.
std::string without_figures(const std::string& line) {
    return std::regex_replace(std::regex_replace(line, std::regex("[1-9][0-9,]*"), "N"),
                              std::regex(" +"), " ");
}

TEST_CASE_METHOD(LoginNode, "the tutorial's commands print what it shows") {
    const std::string page = "docs/tutorial.md";
    dir.write("ring.cpp", joined_lines(code_blocks(page, "cpp").at(0)));
    dir.write("ring.toml", joined_lines(code_blocks(page, "toml").at(0)));
    const auto folder_of = [](const std::filesystem::path& file) {
        return file.parent_path().string();
    };
    const std::string path = "PATH=" + folder_of(zeshim_command()) + ':' +
                             folder_of(require_stack_file("sycl/bin/icpx")) + ":$PATH";
    const std::vector<Step> steps = steps_of(page);
    REQUIRE(steps.size() >= 10);
    for (const Step& step : steps) {
        const Outcome outcome =
            run_ok({.argv = {"bash", "-c", "exec 2>&1\n" + path + '\n' + step.command},
                    .env = merged(command({}, env).env, on_runtime("sycl")),
                    .dir = dir.path(),
                    .timeout_seconds = 300});
        const Arguments printed = lines(outcome.out);
        auto next = printed.begin();
        for (const std::string& line : step.shown) {
            CAPTURE(step.command, line, outcome.out);
            next = std::ranges::find(next, printed.end(), without_figures(line), without_figures);
            REQUIRE(next++ != printed.end());
        }
    }
}

}  // namespace
}  // namespace zeshim::test
