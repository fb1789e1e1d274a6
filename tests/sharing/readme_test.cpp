// The README's commands, as they stand there.
#include <catch2/catch_test_macros.hpp>
#include <filesystem>

#include "tests/sharing/login_node.hpp"
#include "tests/support/markdown.hpp"

namespace zeshim::test {
namespace {

// The first block builds and tests, the second installs, the third needs no GPU and the last does.
struct ReadmeReader : LoginNode {
    ReadmeReader() {
        REQUIRE(blocks.size() == 4);
        std::filesystem::create_directory_symlink(build_path(""), dir / "build");
        std::filesystem::create_symlink(sycl_program("sycl_lines_client"), dir / "app");
        env = merged(command({}, env).env, on_runtime("sycl"));
        type(joined_lines(blocks[1]));
    }

    // In a shell that has run the installation's last line, which sets PATH.
    Outcome type(std::string line) const {
        if (const std::size_t at = line.find("KERNEL"); at != line.npos)
            line.replace(at, 6, "Ring");
        return run_ok({.argv = {"bash", "-ec", blocks[1].back() + '\n' + line},
                       .env = env,
                       .dir = dir.path(),
                       .timeout_seconds = 300});
    }

    std::vector<Arguments> blocks = code_blocks("README.md", "sh");
};

TEST_CASE("the README's commands work on a machine with no GPU and an old driver") {
    const ReadmeReader reader;
    std::string printed;
    for (const std::string& line : reader.blocks[2]) {
        const Outcome outcome = reader.type(line);
        printed += outcome.out + outcome.err;
    }
    INFO(printed);
    for (const char* part :
         {"No problem found", "Device pvc", "rebuilt: grf256", "Compiled for", "Wrote "})
        CHECK(contains(printed, part));
}

TEST_CASE("the README's commands for a GPU work on the test drivers") {
    ReadmeReader reader;
    std::filesystem::remove(reader.dir / "app");
    reader.dir.write("app", "#!/bin/sh\nexec build/bin/tuned_app 0 helped\n");
    std::filesystem::permissions(reader.dir / "app", std::filesystem::perms::owner_all);
    const Environment plain = merged(reader.command({}).env, {{"LAUNCHES", "100"}});
    for (const std::string& line : reader.blocks[3]) {
        // Only this driver executes a kernel, and the program brings a driver of its own.
        reader.env =
            !contains(line, "doctor")
                ? plain
                : merged(merged(plain, require_cpu_opencl()),
                         {{"ZE_ENABLE_ALT_DRIVERS", build_path("lib/libzeshim_cpu_driver.so")},
                          {"LD_LIBRARY_PATH", require_stack_file("loader/lib") + ':' +
                                                  require_stack_file("sycl/lib")}});
        reader.type(line);
    }
    CHECK(contains(read_file(reader.dir / "zeshim-tuned.toml"), "[[rule]]"));
}

}  // namespace
}  // namespace zeshim::test
