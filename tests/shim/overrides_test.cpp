// Rules, and the policies that change a build at the user's word.

#include <algorithm>
#include <catch2/generators/catch_generators_range.hpp>
#include <numeric>
#include <set>

#include "tests/shim/random.hpp"
#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

std::string rule(const std::string& match, const std::string& setting) {
    return fmt::format("[[rule]]\nmatch = {{ {} }}\n{}\n", match, setting);
}

Setup replacing(const TempDir& dir, ByteView replacement) {
    const std::string hash = scenario({}, [](App& app) { app.mixed_kernel("healthy"); })
                                 .log.kernel("healthy")
                                 .text("module_hash");
    return {.config = rule(
                fmt::format("module = \"{}\"", hash),
                fmt::format("replace.spirv = \"{}\"", dir.write("new.spv", as_text(replacement))))};
}

std::string random_setting(Random& random) {
    return random.pick({"mode = 'observe'", "mode = 'enforce'", "build.add_options = ['-DADDED']",
                        "build.remove_options = ['-DOWN']", "large_grf.enabled = false",
                        "registers.force = 256", "registers.forbid = [256]", "max_group_size = 64",
                        "timing.enabled = true", "dump.enabled = true"});
}

// All builds and launches, and what the log says of them.
std::string effects_of(const std::string& config) {
    const Run run = scenario({.config = config}, [](App& app) {
        app.script.kernels["failing"] = {{.error = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE},
                                         {.registers = 256}};
        ze_module_handle_t module = app.build(mixed_module(), "-DOWN");
        for (const char* name : {"spilling", "healthy"}) app.launch(app.kernel(module, name));
        app.run_kernel(build_spirv({.kernels = {{"spilling"}}, .variable = "v"}), "spilling");
        app.try_build(spirv_with({"failing", "healthy"}));
        for (const Build& build : app.record.builds) app.transcript += build.flags + '\n';
        for (const std::string& launch : app.ran()) app.transcript += launch + '\n';
    });
    REQUIRE(run.err.empty());
    // Searches end in any order.
    std::multiset<std::string> reasons;
    for (const Json& record : run.log) {
        if (!record.has("reason")) continue;
        reasons.insert(
            fmt::format("{} by {} rules\n", record.text("reason"), record["rules"].items().size()));
    }
    return std::accumulate(reasons.begin(), reasons.end(), run.transcript);
}

}  // namespace

TEST_CASE("a rule that matches nothing changes nothing") {
    const int seed = GENERATE(range(0, 60, SAMPLE_STRIDE));
    Random random(seed);
    std::string config = random_setting(random) + '\n';
    for (std::uint32_t rules = 1 + random.below(3); rules > 0; --rules) {
        const char* const match = random.pick(
            {"kernel = 'spilling'", "kernel = 'healthy'", "kernel = '*'", "device = 'bmg'"});
        config += rule(match, random_setting(random));
    }
    std::string idle;
    for (const char* match : {"kernel = 'absent'", "kernel = 'absent'", "device = 'pvc'",
                              "app = 'absent'", "module = '000000'", "driver = '9'"}) {
        idle += rule(match, random_setting(random));
    }
    CAPTURE(config, idle);
    CHECK(effects_of(config + idle) == effects_of(config));
}

TEST_CASE("a module with an observed kernel is edited only by a rule that picks it by name") {
    const std::string add = "build.add_options = ['-DADDED']\n";
    const auto is_edited = [](const std::string& config) {
        return contains(lines(effects_of(config)).at(0), "-DADDED");
    };
    CHECK(is_edited(add + rule("kernel = 'healthy'", "max_group_size = 64")));
    CHECK_FALSE(is_edited(add + rule("kernel = 'healthy'", "mode = 'observe'")));
    CHECK(contains(effects_of(rule("kernel = 'spilling'", add) +
                              rule("kernel = 'healthy'", "mode = 'observe'")),
                   "edit_withheld"));
    const std::string observe = "mode = 'observe'\n";
    CHECK_FALSE(is_edited(observe + add + rule("kernel = 'spilling'", "mode = 'enforce'")));
    CHECK(is_edited(observe + rule("kernel = 'spilling'", "mode = 'enforce'\n" + add)));
}

TEST_CASE("a rule acts on what it matches, and is named in the log") {
    const auto [match, hits] = GENERATE(table<std::string, bool>({{"kernel = \"spill*\"", true},
                                                                  {"kernel = \"other\"", false},
                                                                  {"device = \"bmg\"", true},
                                                                  {"device = \"pvc\"", false},
                                                                  {"app = \"shim_*\"", true},
                                                                  {"app = \"python*\"", false}}));
    CAPTURE(match);
    const Run run =
        scenario({.config = rule(match, "large_grf.enabled = false")}, [hits = hits](App& app) {
            CHECK(app.run_kernel(mixed_module(), "spilling").registers == (hits ? 128 : 256));
        });
    CHECK(run.log.verdict("spilling") == (hits ? "skipped/disabled" : "rebuilt/spills_less"));
    CHECK(run.log.kernel("spilling")["rules"].items().size() == (hits ? 1 : 0));
}

TEST_CASE("a forced size applies to a healthy kernel, and launches still fall back") {
    const Run run =
        scenario({.config = rule("kernel = \"healthy\"", "registers.force = 256")}, [](App& app) {
            ze_kernel_handle_t kernel = app.mixed_kernel("healthy");
            app.launch(kernel);
            app.launch(kernel, 1024);
            CHECK(app.ran() == Strings{"healthy/256", "healthy/128"});
        });
    CHECK(run.log.verdict("healthy") == "rebuilt/forced");
}

TEST_CASE("a size can be forced down") {
    scenario({.settings = "registers.force=128",
              .prepare = [](Script& script) { script.default_registers = 256; }},
             [](App& app) { CHECK(app.run_kernel(mixed_module(), "spilling").registers == 128); });
}

TEST_CASE(
    "a forbidden size, or a forced one that the kernel has or the device lacks, builds nothing") {
    const std::string setting =
        GENERATE("registers.forbid=[256]", "registers.force=128", "registers.force=512");
    CAPTURE(setting);
    scenario({.settings = untuned + setting}, [](App& app) {
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 128);
        CHECK(app.compiles() == 1);
    });
}

TEST_CASE("options are added to and removed from the module and its rebuild") {
    const Setup setup{.settings = "build.add_options=[\"-DADDED\"]\nbuild.remove_options=[\"-g\"]"};
    const Run run = scenario(setup, [](App& app) {
        CHECK(app.run_kernel(mixed_module(), "spilling", "-g -gline-tables-only").registers == 256);
        for (const Build& build : app.record.builds) {
            CAPTURE(build.flags);
            CHECK(contains(build.flags, "-DADDED"));
            CHECK(contains(build.flags, "-gline-tables-only"));
            CHECK(!contains(build.flags, "-g "));
        }
    });
    CHECK(run.notes("options_changed").size() == 1);
}

TEST_CASE("the binary that an application may cache holds none of a rule's changes") {
    const TempDir dir;
    const Bytes other =
        build_spirv({{{"healthy", mixed_arguments()}, {"spilling", mixed_arguments()}}});
    const Setup setup = GENERATE(false, true)
                            ? replacing(dir, other)
                            : Setup{.settings = "build.add_options=[\"-DADDED\"]"};
    const Run run = same_as_bare(setup, [](App& app) {
        app.transcript += as_text(app.native_binary(app.build(mixed_module())));
    });
    CHECK(run.notes("replaced").size() + run.notes("options_changed").size() == 1);
}

TEST_CASE("removing the application's pin lets the kernel be rebuilt") {
    scenario({.settings = "build.remove_options=[\"-cl-intel-128-GRF-per-thread\"]"}, [](App& app) {
        CHECK(
            app.run_kernel(mixed_module(), "spilling", "-cl-intel-128-GRF-per-thread").registers ==
            256);
    });
}

TEST_CASE("options that the compiler rejects give way to the application's own") {
    const Run run = scenario(
        {.settings = "build.add_options=[\"-rejected-option\"]"},
        [](App& app) { CHECK(app.run_kernel(mixed_module(), "healthy", "-g").flags == "-g"); });
    CHECK(run.notes("options_rejected").only().number("error_code") ==
          ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
}

TEST_CASE("observe mode changes no option") {
    scenario(
        {.settings = "mode=observe\nbuild.add_options=[\"-DADDED\"]\nregisters.force=256"},
        [](App& app) { CHECK(app.run_kernel(mixed_module(), "healthy", "-g").flags == "-g"); });
}

TEST_CASE("a dump holds the input, flags, constants and device") {
    const TempDir dir;
    const Bytes code = build_spirv({{{"healthy"}}, {{4321}}});
    const Run run =
        scenario({.settings = "dump.enabled=true\ndump.dir=" + dir / "dumps"}, [&](App& app) {
            app.build(code, "-DFLAG=1", {{4321, 8765}});
        });
    Strings files;
    for (const std::string& path : list_files(dir / "dumps")) files.push_back(read_file(path));
    CHECK(std::erase(files, as_text(code)) == 1);
    for (const char* fact : {"-DFLAG=1", "4321", "bmg"}) {
        CAPTURE(fact, files);
        CHECK(std::ranges::any_of(files,
                                  [&](const std::string& file) { return contains(file, fact); }));
    }
    CHECK(run.notes("dumped").size() == 1);
}

TEST_CASE("a module is replaced by its hash, and the replacement is rebuilt like any other") {
    const TempDir dir;
    const Setup setup = replacing(
        dir,
        build_spirv({{{.name = "healthy", .arguments = mixed_arguments(), .required_simd = 32},
                      {.name = "spilling", .arguments = mixed_arguments(), .required_simd = 32}}}));
    const Run run = scenario(setup, [](App& app) {
        const Launch launch = app.run_kernel(mixed_module(), "spilling");
        CHECK(launch.simd == 32);
        CHECK(launch.registers == 256);
        CHECK(app.run_kernel(spirv_with({"healthy"}), "healthy").simd == 16);
    });
    CHECK(run.notes("replaced").size() == 1);
}

TEST_CASE("a replacement with other kernels or signatures is refused") {
    const KernelSpec healthy{
        .name = "healthy", .arguments = mixed_arguments(), .required_simd = 32};
    const std::vector<Bytes> replacements{
        build_spirv({{healthy}}), build_spirv({{healthy, {"renamed", mixed_arguments()}}}),
        build_spirv(
            {{healthy, {"spilling", {{Type::buffer}, {Type::buffer}, {Type::integer, 4}}}}}),
        build_spirv({{healthy, {"spilling", {{Type::buffer}, {Type::local}, {Type::integer, 8}}}}}),
        Bytes(64, 'x')};
    const TempDir dir;
    for (const Bytes& replacement : replacements) {
        const Run run = scenario(replacing(dir, replacement), [](App& app) {
            CHECK(app.run_kernel(mixed_module(), "healthy").simd == 16);
        });
        CHECK(!run.notes("replace_refused").only().text("detail").empty());
    }
}

TEST_CASE("rebuild.use gives a kernel its recipe with no search, or keeps its original") {
    const std::string config = rule("kernel = 'healthy'", "rebuild.use = 'GRF256+simd32'") +
                               rule("kernel = 'spilling'", "rebuild.use = 'original'");
    const Run run = scenario({.config = config}, [](App& app) {
        for (const char* name : {"healthy", "spilling"}) app.launch(app.mixed_kernel(name));
        CHECK(app.ran() == Strings{"healthy/256", "spilling/128"});
        CHECK(app.record.launches.at(0).simd == 32);
        CHECK(app.workers.compiles == 2);
    });
    CHECK(run.log.verdict("healthy") == "rebuilt/forced");
    CHECK(run.log.verdict("spilling") == "skipped/disabled");
}

}  // namespace zeshim::test
