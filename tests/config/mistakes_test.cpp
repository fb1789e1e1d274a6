#include <catch2/catch_test_macros.hpp>

#include "tests/config/helpers.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

std::string error_of(const auto& step) {
    try {
        step();
    } catch (const ConfigError& error) {
        return error.what();
    }
    return "no error";
}

// One line that starts with the place and holds the cause.
void check_mistake(const std::string& content, const std::string& place, const std::string& cause) {
    const std::string message = error_of([&] { parsed(content); });
    INFO(content.substr(0, 200) << "\ngave: " << message);
    CHECK(message.starts_with("/site/a.toml:" + place + ": "));
    CHECK(contains(message, cause));
    CHECK(message.find_first_of("\n\r\x1b") == std::string::npos);
    CHECK(message.size() < 400);
}

std::string repeated(const std::string& part, std::size_t count) {
    std::string whole;
    while (count-- > 0) whole += part;
    return whole;
}

}  // namespace

TEST_CASE("an unknown key gets its nearest spelling") {
    check_mistake("\n[large_grf]\nnarow_simd = true", "3: large_grf.narow_simd",
                  "did you mean large_grf.narrow_simd?");
    check_mistake("[large-grf]\nenabled = true", "2: large-grf.enabled", "mean large_grf.enabled?");
    check_mistake("spill_threshold = 1", "1: spill_threshold", "mean large_grf.spill_threshold?");
    check_mistake("MODE = 'observe'", "1: MODE", "mean mode?");
    check_mistake("[log]\nmode = 'observe'", "2: log.mode", "mean mode?");
    check_mistake("timing = true", "1: timing", "mean timing.enabled?");
    check_mistake("[[rules]]\nmatch.app = 'a'", "1: rules", "mean rule?");
    check_mistake("[[rule]]\nmatch = { kernal = 'k' }", "2: match.kernal", "mean match.kernel?");
    check_mistake("[[rule]]\nkernel = 'k'", "2: kernel", "mean match.kernel?");
    check_mistake("\"a\\n\\u001b\" = 1", "1: a\\u000A\\u001B", "unknown key");
}

TEST_CASE("the first mistake in the file is the one named") {
    check_mistake("zzz = 1\naaa = 1", "1: zzz", "unknown key");
}

TEST_CASE("a wrong type or range says what is expected") {
    check_mistake("mode = 'obsreve'", "1: mode", "did you mean \"observe\"?");
    check_mistake("mode = true", "1: mode", R"(expected "enforce" or "observe", not true)");
    check_mistake("[mode]", "1: mode", "not a table");
    check_mistake("timing.enabled = 1", "1: timing.enabled", "expected true or false, not 1");
    check_mistake("max_group_size = -1", "1: max_group_size", "from 0 to 65536, not -1");
    check_mistake("max_group_size = 4294967360", "1: max_group_size", "from 0 to 65536");
    check_mistake("max_group_size = 1.5", "1: max_group_size", "not a fraction");
    check_mistake("log.flush_seconds = 0", "1: log.flush_seconds", "from 1 to");
    check_mistake("registers.force = 200", "1: registers.force", "128 or 256");
    check_mistake("registers.forbid = [256, 0]", "1: registers.forbid", "not 0");
    check_mistake("build.add_options = ['-g', 3]", "1: build.add_options", "in quotes, not 3");
    check_mistake("dump.dir = \"a\\u0000b\"", "1: dump.dir", "a path");
}

TEST_CASE("a syntax error names its line and key") {
    check_mistake("\nmode = observe", "2: mode", "parsing value");
    check_mistake("[timing]\r\nenabled = True\r\n", "2: enabled", "'true'");
    check_mistake("mode = 'observe'\nmode = 'enforce'", "2: mode", "redefine");
    check_mistake("[log\n", "1", "']'");
}

// Found by fuzzing: toml++ declares these unreachable.
TEST_CASE("an accented letter outside quotes is a syntax error") {
    check_mistake("a\xc7\x90", "1", "expected '='");
    check_mistake("größe = 1", "1: größe", "expected '='");
    check_mistake("mode = é", "1: mode", "parsing value");
    CHECK(Config::load({.assignments = {"dump.dir=/été"}}).resolve({}).settings.dump.dir == "/été");
}

TEST_CASE("a rule that cannot work is refused") {
    check_mistake("[rule]\nmatch.app = 'a'", "1: rule", "[[rule]]");
    check_mistake("[[rule]]\nmode = 'observe'", "1: rule", "needs a match");
    check_mistake("[[rule]]\nmatch = 'gemm'", "2: match", "a table");
    check_mistake("[[rule]]\nmatch.kernel = ''", "2: match.kernel", "matches nothing");
    check_mistake("[[rule]]\nmatch.kernel = []", "2: match.kernel", "matches nothing");
    check_mistake("[[rule]]\nmatch.app = '/bin/a'", "2: match.app", "without its folder");
    check_mistake("[[rule]]\nmatch.driver = 1.3", "2: match.driver", "in quotes");
    check_mistake("[[rule]]\nmatch.driver = '1.3 - 1.6'", "2: match.driver", ">=1.3, <1.6");
    check_mistake("[[rule]]\nmatch.module = 'gemm.spv'", "2: match.module", "hex digits");
}

TEST_CASE("a key outside its scope is refused") {
    check_mistake("[[rule]]\nmatch.device = 'pvc'\ncache.enabled = false", "3: cache.enabled",
                  "may match app, not device");
    check_mistake("[[rule]]\nlog.enabled = false\nmatch.kernel = 'k'", "2: log.enabled",
                  "not kernel");
    check_mistake("[[rule]]\nmatch.module = '*'\nlaunch_fallback.mode = 'off'",
                  "3: launch_fallback.mode", "app, device and driver, not module");
    check_mistake("replace.spirv = 'a.spv'", "1: replace.spirv", "match.module");
    check_mistake("[[rule]]\nmatch.kernel = 'k'\nreplace.spirv = 'a.spv'", "3: replace.spirv",
                  "match.module");
    CHECK_NOTHROW(parsed("[[rule]]\nmatch.app = 'a'\nlog.enabled = false"));
    CHECK_NOTHROW(parsed("[[rule]]\nmatch.driver = '1'\nlaunch_fallback.mode = 'off'"));
    CHECK_NOTHROW(parsed("[[rule]]\nmatch.module = 'abcdef'\nreplace.spirv = 'a.spv'"));
}

TEST_CASE("a bad assignment is named like a bad line") {
    const auto error = [](const std::string& line) {
        return error_of([&] { Config::load({.assignments = {line}}); });
    };
    CHECK(error("mdoe=observe") == "--set: mdoe: unknown key; did you mean mode?");
    CHECK(error("mode") == "--set: mode: expected key=value, on one line");
    CHECK(contains(error("dump.dir=a\nmode=observe"), "on one line"));
    CHECK(contains(error("max_group_size=big"), "not \"big\""));
    CHECK(contains(error("build.add_options=[-g]"), "in quotes"));
    CHECK(contains(error("replace.spirv=a.spv"), "match.module"));
}

TEST_CASE("a file that cannot be read, or is past a limit, is refused by name") {
    const TempDir dir;
    const auto error = [](const std::string& path) {
        return error_of([&] { Config::load({.file = path}); });
    };
    CHECK(error(dir / "none") == "cannot open " + dir / "none" + ": No such file or directory");
    CHECK(contains(error(dir.path()), "Is a directory"));
    CHECK(error(dir.write("full", std::string(max_config_bytes, '\n'))) == "no error");
    CHECK(contains(error(dir.write("over", std::string(max_config_bytes + 1, '\n'))), "limit"));
    CHECK(contains(error("/dev/zero"), "limit"));

    check_mistake("\n" + repeated("a.", 100'000) + "a = 1", "2", "200 dots");
    check_mistake("a = " + repeated("[", 100'000), "1: a", "nested");
}

}  // namespace zeshim::test
