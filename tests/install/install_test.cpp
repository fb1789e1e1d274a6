#include <catch2/catch_test_macros.hpp>
#include <cstdio>

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"

using namespace zeshim::test;

namespace {

std::string only_file(const std::string& dir, std::string_view ending) {
    std::vector<std::string> files = list_files(dir);
    std::erase_if(files, [&](const std::string& file) {
        return !file.ends_with(ending) || contains(file, "/_CPack_Packages/");
    });
    CAPTURE(dir, ending);
    REQUIRE(files.size() == 1);
    return files.front();
}

std::string package(const TempDir& dir, const std::string& generator, std::string_view ending) {
    run_ok({.argv = {CPACK, "-G", generator, "-B", dir / "package"}, .dir = build_path("")});
    return only_file(dir / "package", ending);
}

// With nothing but a home folder, as a user who has just installed it.
void check_main_job(const std::string& prefix) {
    const TempDir home;
    const std::string zeshim = only_file(prefix, "/bin/zeshim");
    const auto in_home = [&](const Arguments& arguments) {
        return run_ok({joined({zeshim}, arguments), {{"HOME", home.path()}}, home.path()}).out;
    };
    CHECK(contains(in_home({"--version"}), ZESHIM_VERSION));
    CHECK(contains(in_home({"run", "--", "printenv", "LD_PRELOAD"}), prefix));

    const Command client = require_stack(StackKind::current)
                               .command({build_path("bin/client_linked"),
                                         "module=" + kernel_file("mixed"), "run=spilling"});
    const std::string out = in_home(joined(
        {"run", "--simulate", "bmg", "--config", only_file(prefix, "/share/zeshim/default.toml"),
         "--", "env", "PrintKernelDispatchParameters=1"},
        client.argv));
    CHECK(dispatches(out).at(0).registers == 256);
    CHECK(contains(in_home({"report"}), "spilling"));
    CHECK(contains(in_home({"report", "--format", "json"}), R"("built_by":"worker")"));
}

}  // namespace

TEST_CASE("an installed tree is complete, and works after it is moved") {
    const TempDir dir;
    run_ok({{CMAKE, "--install", build_path(""), "--prefix", dir / "first"}});
    const std::string prefix = dir / "moved";
    REQUIRE(std::rename((dir / "first").c_str(), prefix.c_str()) == 0);
    for (const char* file : {"/libzeshim.so", "/share/zeshim/zeshim.toml", "/man1/zeshim.1",
                             "/bash-completion/completions/zeshim", "/site-functions/_zeshim",
                             "/doc/zeshim/copyright", "/docs/configuration.md"}) {
        only_file(prefix, file);
    }
    check_main_job(prefix);
}

TEST_CASE("the Debian package does the main job") {
    const std::string dpkg_deb = require_tool("dpkg-deb");
    require_tool("dpkg-shlibdeps");
    const TempDir dir;
    const std::string deb = package(dir, "DEB", ".deb");
    CHECK(contains(run_ok({{dpkg_deb, "--field", deb, "Depends"}}).out, "libc6"));
    run_ok({{dpkg_deb, "--extract", deb, dir / "root"}});
    check_main_job(dir / "root/usr");
}

TEST_CASE("the tarball does the main job") {
    const TempDir dir;
    make_dirs(dir / "opt");
    run_ok({{"tar", "-xf", package(dir, "TGZ", ".tar.gz"), "-C", dir / "opt"}});
    check_main_job(dir / "opt");
}

// This tests the last commit, not the working tree.
TEST_CASE("a fresh clone finds all that it needs among the system's packages") {
    require_that(exists(source_path(".git")), "a git checkout");
    const TempDir dir;
    const std::string config = dir.write("gitconfig", "[safe]\ndirectory = *\n");
    run_ok({{require_tool("git"), "clone", "-q", "file://" + source_path(""), dir / "clone"},
            {{"GIT_CONFIG_GLOBAL", config}}});
    // No HOME, so nothing from scripts/setup is found.
    run_ok({{CMAKE, "-S", dir / "clone", "-B", dir / "build"}});
    const std::string commands = read_file(dir / "build/compile_commands.json");
    CHECK(contains(commands, dir / "clone/cli/main.cpp"));
    CHECK_FALSE(contains(commands, "zeshim-stacks"));
}
