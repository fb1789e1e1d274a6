#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>

#include "base/file.hpp"
#include "policies/config/options.hpp"
#include "tests/config/helpers.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

Config with_assignments(std::vector<std::string> assignments) {
    return Config::load({.assignments = std::move(assignments)});
}

Settings settings_of(const Config& config, const std::string& app = "app") {
    return config.resolve({.app = app}).settings;
}

const char* const everything = R"(
mode = "observe"
max_group_size = 64
rebuild = { select = "measure", min_gain = 0.1, wait = "never", queries = "rebuilt", timeout_seconds = 3, min_occupancy = 0.5, max_memory_percent = 50, max_workers = 4, compile = false, private_memory = true }
large_grf = { enabled = false, spill_threshold = 1_000, narrow_simd = true, other_spill_cost = false, schedule_for_pressure = false }
registers = { force = 256, forbid = [192, 512] }
private_to_slm = { enabled = true, budget_bytes = 4096 }
launch_fallback.mode = "always"
timing.enabled = true
trace = { launches = true, max_size_mb = 2 }
build = { add_options = ["-g", "-DX=1"], remove_options = "-O0" }
dump = { enabled = true, dir = "dumps" }
cache = { enabled = false, max_size_mb = 7, shared = ["/site", "team"] }
log = { enabled = false, max_size_mb = 9, flush_seconds = 11 }
)";

}  // namespace

namespace {

// Returns a key's value as TOML spells it.
std::string shown(const Settings& settings, std::string_view key) {
    const config::Option& option = *config::find_option(key);
    return option.to_toml(option.get(settings));
}

}  // namespace

TEST_CASE("each key reaches its own setting") {
    const Settings settings = settings_of(parsed(everything));
    CHECK(settings.mode == Mode::observe);
    CHECK(settings.max_group_size == 64);
    CHECK(settings.rebuild.wait == Wait::never);
    CHECK(settings.rebuild.queries == Queries::rebuilt);
    CHECK(settings.rebuild.timeout_seconds == 3);
    CHECK(settings.rebuild.max_memory_percent == 50);
    CHECK(settings.rebuild.max_workers == 4);
    CHECK_FALSE(settings.large_grf.enabled);
    CHECK(settings.large_grf.spill_threshold == 1000);
    CHECK(shown(settings, "large_grf.narrow_simd") == "true");
    CHECK(shown(settings, "large_grf.other_spill_cost") == "false");
    CHECK(shown(settings, "large_grf.schedule_for_pressure") == "false");
    CHECK(settings.rebuild.min_occupancy == 0.5);
    CHECK(settings.registers.force == 256);
    CHECK(settings.registers.forbid == std::vector<std::uint32_t>{192, 512});
    CHECK(shown(settings, "private_to_slm.enabled") == "true");
    CHECK(shown(settings, "private_to_slm.budget_bytes") == "4096");
    CHECK(settings.launch_fallback.mode == LaunchFallbackMode::always);
    CHECK(settings.timing.enabled);
    CHECK(settings.build.add_options == std::vector<std::string>{"-g", "-DX=1"});
    CHECK(settings.build.remove_options == std::vector<std::string>{"-O0"});
    CHECK(settings.dump.enabled);
    CHECK(settings.dump.dir == "/site/dumps");
    CHECK_FALSE(settings.cache.enabled);
    CHECK(settings.cache.max_size_mb == 7);
    CHECK(
        (settings.cache.shared.at(0) == "/site" && settings.cache.shared.at(1).ends_with("/team")));
    CHECK_FALSE(settings.rebuild.compile);
    CHECK_FALSE(settings.log.enabled);
    CHECK(settings.log.max_size_mb == 9);
    CHECK(settings.log.flush_seconds == 11);
}

TEST_CASE("narrow_simd and min_occupancy are taken as people write them") {
    const auto read = [](const std::string& line) { return settings_of(with_assignments({line})); };
    CHECK(shown(read("large_grf.narrow_simd=false"), "large_grf.narrow_simd") == "false");
    CHECK(shown(read("large_grf.narrow_simd='True'"), "large_grf.narrow_simd") == "true");
    CHECK(shown(read("large_grf.narrow_simd=SAFE"), "large_grf.narrow_simd") == "\"safe\"");
    CHECK(read("rebuild.min_occupancy=0").rebuild.min_occupancy == 0);
    CHECK(read("rebuild.min_occupancy=1").rebuild.min_occupancy == 1);
    for (const std::string wrong : {"25", "-0.1", "nan", "'25%'", "true"}) {
        CHECK_THROWS_AS(read("rebuild.min_occupancy=" + wrong), ConfigError);
    }
}

TEST_CASE("conf/zeshim.toml lists every key at its default") {
    const Config reference = Config::load({.file = source_path("conf/zeshim.toml")});
    CHECK(values(reference) == values(Config()));
    CHECK(reference.rule_origins().empty());
    for (const auto& setting : reference.explain({}).settings) {
        INFO(setting.key);
        CHECK(setting.origin != "default");
    }
}

TEST_CASE("the presets do what they say") {
    const auto preset = [](const std::string& name) {
        return Config::load({.file = source_path("conf/" + name + ".toml")});
    };
    CHECK(settings_of(preset("observe")).mode == Mode::observe);
    CHECK(shown(settings_of(preset("aggressive")), "large_grf.narrow_simd") == "true");
    CHECK(shown(settings_of(preset("aggressive")), "private_to_slm.enabled") == "true");

    const DeviceInfo pvc{.family = "pvc"};
    CHECK(preset("hpc-site").resolve({"other", &pvc}).settings.mode == Mode::observe);
    CHECK(preset("hpc-site").resolve({"site_cfd", &pvc}).settings.mode == Mode::enforce);

    const TempDir dir;
    const auto defaults = values(Config());
    const auto undone = values(Config::load({.user_file = dir.write("user.toml", everything),
                                             .file = source_path("conf/default.toml")}));
    for (const config::Option& option : config::options()) {
        const std::string key(option.key);
        INFO(key);
        const bool stays = option.scope == config::Scope::process || key == "dump.dir";
        CHECK((undone.at(key) != defaults.at(key)) == stays);
    }
}

TEST_CASE("later layers win, key by key") {
    const TempDir dir;
    dir.write("home/zeshim/zeshim.toml",
              "log.max_size_mb = 2\nlog.flush_seconds = 2\ncache.max_size_mb = 2\n");
    const ScopedEnvironment variables({
        {"ZESHIM_SITE_CONFIG",
         dir.write("site.toml",
                   "max_group_size = 1\nlog = { max_size_mb = 1, flush_seconds = 1 }\n")},
        {"XDG_CONFIG_HOME", dir / "home"},
        {"ZESHIM_CONFIG", dir.write("run.toml", "log.flush_seconds = 3\ncache.max_size_mb = 3\n")},
        {"ZESHIM_SET", "cache.max_size_mb=9\r\n\n cache.max_size_mb = 4 \n"},
    });
    const Settings settings = settings_of(Config::from_environment());
    CHECK(settings.max_group_size == 1);
    CHECK(settings.log.max_size_mb == 2);
    CHECK(settings.log.flush_seconds == 3);
    CHECK(settings.cache.max_size_mb == 4);
}

TEST_CASE("a file may be missing only at a default place") {
    const TempDir dir;
    const ScopedEnvironment clean({{"ZESHIM_SITE_CONFIG", "/dev/null"},
                                   {"XDG_CONFIG_HOME", dir / "none"},
                                   {"ZESHIM_CONFIG", ""},
                                   {"ZESHIM_SET", ""}});
    CHECK(values(Config::from_environment()) == values(Config()));
    for (const char* name : {"ZESHIM_SITE_CONFIG", "ZESHIM_CONFIG"}) {
        const ScopedEnvironment named({{name, dir / "missing.toml"}});
        CHECK_THROWS_AS(Config::from_environment(), ConfigError);
    }
}

TEST_CASE("a rule beats its own layer's plain key, and loses to a later layer's") {
    const TempDir dir;
    ConfigSources sources{.site_file = dir.write("site.toml", R"(
        [[rule]]
        match.app = "app"
        mode = "enforce"
        max_group_size = 2
        timing.enabled = true
        [large_grf]
        spill_threshold = 1
        [[rule]]
        match.app = "a*"
        large_grf.spill_threshold = 2
        max_group_size = 3
    )")};
    CHECK(settings_of(Config::load(sources)).large_grf.spill_threshold == 2);
    CHECK(settings_of(Config::load(sources), "other").large_grf.spill_threshold == 1);
    CHECK(settings_of(Config::load(sources)).max_group_size == 3);
    CHECK(Config::load(sources).may_change("timing.enabled"));

    sources.user_file = dir.write("user.toml", "max_group_size = 4\ntiming.enabled = false\n");
    sources.assignments = {"mode=observe"};
    const Config config = Config::load(sources);
    CHECK(settings_of(config).max_group_size == 4);
    CHECK(settings_of(config).mode == Mode::observe);
    CHECK_FALSE(config.may_change("timing.enabled"));
    CHECK(config.resolve({.app = "app"}).rules ==
          std::vector{dir / "site.toml:2", dir / "site.toml:9"});
}

TEST_CASE("an assignment needs no TOML quoting") {
    const Settings settings = settings_of(with_assignments(
        {"mode=Observe", "launch_fallback.mode=off", "timing.enabled=TRUE", "registers.forbid=256",
         "build.add_options=-DN=4 -g", R"(build.remove_options=["-a", '-b'])", "dump.dir=2024"}));
    CHECK(settings.mode == Mode::observe);
    CHECK(settings.launch_fallback.mode == LaunchFallbackMode::off);
    CHECK(settings.timing.enabled);
    CHECK(settings.registers.forbid == std::vector<std::uint32_t>{256});
    CHECK(settings.build.add_options == std::vector<std::string>{"-DN=4 -g"});
    CHECK(settings.build.remove_options == std::vector<std::string>{"-a", "-b"});
    CHECK(settings.dump.dir == absolute_path("2024"));
}

TEST_CASE("assignments survive the trip through ZESHIM_SET, with absolute paths") {
    const ConfigSources typed{.assignments = {"dump.dir=my \"dumps\"", "mode=OBSERVE",
                                              R"(build.add_options=["-a\nb", "\\"])"}};
    CHECK(contains(typed.assignments_variable(), absolute_path("my ")));
    const ScopedEnvironment variables({{"ZESHIM_SET", typed.assignments_variable()}});
    CHECK(values(with_assignments(ConfigSources::from_environment().assignments)) ==
          values(Config::load(typed)));
}

TEST_CASE("paths start from their file's folder, or from home") {
    const ScopedEnvironment variables({{std::string("HOME"), "/home/ada"}});
    CHECK(settings_of(parsed("dump.dir = './a/b'")).dump.dir == "/site/a/b");
    CHECK(settings_of(parsed("dump.dir = '/a'")).dump.dir == "/a");
    CHECK(settings_of(parsed("dump.dir = '~/a'")).dump.dir == "/home/ada/a");
    CHECK(settings_of(parsed("dump.dir = ''")).dump.dir.empty());
}

TEST_CASE("a file reads the same however an editor saved it") {
    std::string windows = "\xef\xbb\xbf";
    for (const std::string& line : lines(everything)) windows += "\t" + line + "  \r\n\r\n";
    CHECK(values(parsed(windows)) == values(parsed(everything)));
    CHECK(settings_of(parsed("mode = 'OBSERVE'")).mode == Mode::observe);
    CHECK(values(parsed("")) == values(Config()));
    CHECK(values(parsed("\xef\xbb\xbf")) == values(Config()));
}

TEST_CASE("what stands in for a bad configuration only logs") {
    const Settings settings = settings_of(Config::all_off());
    CHECK(settings.mode == Mode::observe);
    CHECK_FALSE(settings.large_grf.enabled);
    CHECK(settings.launch_fallback.mode == LaunchFallbackMode::off);
    CHECK(settings.log.enabled);
}

}  // namespace zeshim::test
