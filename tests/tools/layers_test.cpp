#include <catch2/generators/catch_generators.hpp>

#include "tests/tools/user.hpp"

namespace zeshim::test {

TEST_CASE(
    "the check of layers finds a cycle, a GPU API in the engine and a folder without a place") {
    const auto [path, line, complaint] = GENERATE(table<std::string, std::string, std::string>(
        {{"shim/modules/a.cpp", "#include \"shim/runtime/b.hpp\"", ""},
         {"shim/runtime/a.cpp", "#include \"shim/modules/b.hpp\"", "a later layer"},
         {"policies/cures/a.cpp", "#include \"engine/b.hpp\"", "a later layer"},
         {"engine/a.hpp", "#include <level_zero/ze_api.h>", "knows no GPU API"},
         {"shim/new/a.cpp", "", "no place"}}));
    const TempDir dir;
    make_dirs(dir / "shim/driver");
    make_dirs(dir / path.substr(0, path.rfind('/')));
    dir.write(path, line + '\n');
    const Outcome outcome =
        run({{source_path("scripts/check-layers"), dir.path()}, {{"HOME", dir.path()}}});
    CAPTURE(path, outcome);
    CHECK(outcome.status == (complaint.empty() ? 0 : 1));
    CHECK(contains(outcome.err, complaint));
}

}  // namespace zeshim::test
