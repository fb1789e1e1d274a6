// Each kind of advice is applied to the letter, and must give the build that it promised, without
// zeshim where it says so. Triton's has its tests beside the others for Triton.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "base/text.hpp"
#include "tests/applications/application.hpp"

namespace zeshim::test {
namespace {

// Returns all that stands in backquotes and starts like this.
Arguments quoted_in(const Json& kernel, std::string_view start) {
    Arguments quoted;
    for (const Json& sentence : kernel["source_changes"].items()) {
        const std::string text = ' ' + sentence.text();
        const std::vector<std::string_view> parts = split(text, "`");
        for (std::size_t i = 1; i < parts.size(); i += 2) {
            if (parts[i].starts_with(start)) quoted.emplace_back(parts[i]);
        }
    }
    return quoted;
}

void set_advised_variables(Rig& rig, const Json& kernel) {
    for (const std::string& line : quoted_in(kernel, "IGC_")) {
        for (const std::string_view each : split(line, " "))
            rig.env[std::string(each.substr(0, each.find('=')))] = each.substr(each.find('=') + 1);
    }
}

void check_launches_as_promised(const Trial& trial, const Json& kernel) {
    INFO(kernel["source_changes"]);
    const Trial::Launch launch = trial.launches().at(0);
    CHECK(launch.registers == kernel.number("after_registers"));
    CHECK(launch.simd == kernel.number("after_simd"));
    CHECK(launch.spill == kernel.number("after_spill_bytes"));
    CHECK(launch.spill < kernel.number("before_spill_bytes"));
}

// OpenCL C that the driver compiles.
struct SourceClient : Rig {
    explicit SourceClient(const std::string& family) : Rig(StackKind::current, family) {
        use_wrapper_driver();
    }

    Arguments steps(const std::string& attributes, const std::string& body) const {
        const std::string source = "#include \"" + source_path("tests/kernels/pressure.h") +
                                   "\"\n" + attributes + " kernel void k(PARAMETERS) { " + body +
                                   "; }\n";
        return {"module=" + compile_spirv(dir, "k", source), "items=64", "run=k"};
    }

    Json only_kernel() const { return report({})["kernels"].items().at(0); }

    Json explained() const {
        const Outcome outcome =
            run_ok(stack.command({zeshim_command(), "explain", "k", log_dir(), "--format", "json"},
                                 {{"ZESHIM_CACHE_DIR", dir / "cache"}, {"HOME", dir.path()}}));
        return Json::parse(outcome.out)["kernels"].items().at(0);
    }
};

// No index of its array is a constant. The compiler never keeps such an array of bytes and floats
// in registers.
std::string table_walk(bool is_mixed, bool is_local = false) {
    return std::string(is_mixed
                           ? "enum { SIZE = 16 }; typedef struct { float value; uchar tag; } Entry;"
                           : "enum { SIZE = 96 }; typedef struct { float value; } Entry;") +
           (is_local ? "local Entry all[64][SIZE]; local Entry* table = all[get_local_id(0)];"
                     : "Entry table[SIZE];") +
           R"(
        uint at = get_global_id(0) % SIZE;
        for (int i = 0; i < SIZE; ++i) table[i].value = in[i].x * at;
        for (int round = 0; round < rounds; ++round) {
            at = as_uint(table[at].value) % SIZE;
            table[at].value += round;)" +
           (is_mixed ? "at = table[at / 2].tag++ % SIZE;" : "") + R"(
        }
        out[get_global_id(0)] = table[at].value)";
}

}  // namespace

TEST_CASE("advice for SYCL: the property and the attribute give the cure") {
    Application program("sycl", "sycl_advised");
    program.device = "pvc";
    program.shimmed({"direct"}, untuned);
    const Json kernel = program.reported("Direct");
    CHECK(quoted_in(kernel, "IGC_").empty());
    program.client = program.dir / "changed";
    run_ok({{require_stack_file("sycl/bin/icpx"), "-fsycl", "-O2", program_source("advised.cpp"),
             "-o", program.client, "-DPROPERTY=" + quoted_in(kernel, "sycl::").at(0),
             "-DATTRIBUTE=" + quoted_in(kernel, "[[").at(0)}});
    check_launches_as_promised(program.bare({"direct"}), kernel);
}

TEST_CASE("advice for a framework's lambda: it goes by its line, and variables give the cure") {
    Application program("sycl", "sycl_advised");
    program.device = GENERATE("bmg", "pvc");
    program.shimmed({"framework"}, untuned);
    const Json kernel = program.reported("main#1(unsigned_long)");
    const std::string place = kernel.text("short_name");
    REQUIRE(place.starts_with("advised.cpp:"));
    const std::size_t line = std::stoul(place.substr(place.find(':') + 1));
    CHECK(contains(lines(read_file(program_source("advised.cpp"))).at(line - 1),
                   "framework::for_each(queue"));
    const std::string rule =
        "[[rule]]\nmatch.kernel = \"" + place + "\"\nrebuild.use = \"original\"\n";
    program.env["ZESHIM_CONFIG"] = program.dir.write("rule.toml", rule);
    CHECK(program.shimmed({"framework"}).launches().at(0).spill ==
          kernel.number("before_spill_bytes"));

    CHECK(quoted_in(kernel, "sycl::").empty());
    set_advised_variables(program, kernel);
    check_launches_as_promised(program.bare({"framework"}), kernel);
}

TEST_CASE("advice for OpenMP: variables give the cure") {
    OpenMpProgram program(Language::cxx);
    program.device = GENERATE("bmg", "pvc");
    program.shimmed({"loop"}, untuned);
    const Json kernel = program.reported("advance<0>");
    set_advised_variables(program, kernel);
    check_launches_as_promised(program.bare({"loop"}), kernel);
}

TEST_CASE("advice for OpenCL C: attributes and variables together give any recipe") {
    const auto [device, recipe] =
        GENERATE(table<std::string, std::string>({{"pvc", "grf256+simd16"},
                                                  {"pvc", "grf256+spillcost+simd32"},
                                                  {"bmg", "grf256+sched"},
                                                  {"nvl-p", "grf512"}}));
    CAPTURE(device, recipe);
    SourceClient client(device);
    const std::string body =
        "KEEP_LIVE(" + std::string(device == "nvl-p" ? "100" : "44") + ", 1.0f)";
    client.shimmed(client.steps("", body), "rebuild.use=\"" + recipe + '"');
    const Json kernel = client.only_kernel();
    set_advised_variables(client, kernel);
    check_launches_as_promised(
        client.bare(client.steps(zeshim::joined(quoted_in(kernel, "__attribute__"), " "), body)),
        kernel);
}

TEST_CASE("the rule that explain offers gives the build that it has shown") {
    const auto [is_mixed, key] = GENERATE(table<bool, std::string>(
        {{false, "rebuild.private_memory = true"}, {true, "private_to_slm.enabled = true"}}));
    SourceClient client("bmg");
    const Arguments steps = client.steps("", table_walk(is_mixed));
    client.shimmed(steps);
    CHECK_FALSE(client.only_kernel().has("rule"));
    const Json explained = client.explained();
    INFO(explained);
    REQUIRE(contains(explained.text("rule"), key));
    const Json offered =
        Records{explained["candidates"].items()}.where("outcome", "offered").only();

    client.env["ZESHIM_CONFIG"] = client.dir.write("rule.toml", explained.text("rule"));
    const Trial trial = client.shimmed(steps);
    const Json cured = client.only_kernel();
    CHECK(cured.text("launched_build") == offered.text("build"));
    CHECK(cured.number("after_local_bytes") == offered.number("local_bytes"));
    CHECK(cured.number("launched_private_traffic") == 0);
    CHECK(trial.launches().at(0).registers == offered.number("registers"));
    CHECK(contains(offered.text("build"), "slm") == is_mixed);
    if (!is_mixed) return;

    CHECK(contains(cured["source_changes"].dump(), "declare its private arrays `local`"));
    client.shimmed(client.steps("", table_walk(is_mixed, true)));
    CHECK(client.only_kernel().number("before_private_bytes") == 0);
}

TEST_CASE("inspect offers a narrower width to a kernel with a sign of lockstep, with a warning") {
    const Rig rig(StackKind::current, "pvc");
    const auto inspect = [&](const Arguments& more) {
        const Arguments command{zeshim_command(),
                                "inspect",
                                kernel_file("lockstep"),
                                "--kernel",
                                "volatile",
                                "--device",
                                "pvc",
                                "--format",
                                "json",
                                "--set",
                                "large_grf.other_spill_cost=false",
                                "--set",
                                "large_grf.schedule_for_pressure=false"};
        return Json::parse(
                   run_ok(rig.stack.command(joined(command, more), {{"HOME", rig.dir.path()}}))
                       .out)["kernels"]
            .items()
            .at(0);
    };
    const Json kept = inspect({});
    CHECK(contains(kept["advice"].dump(), "check first"));
    const Json cured = inspect({"--config", rig.dir.write("rule.toml", kept.text("rule"))});
    CHECK(cured.number("after_spill_bytes") == 0);
    CHECK_FALSE(cured.has("rule"));
}

TEST_CASE("a kernel that uses invoke_simd is cured, with the function that it calls") {
    Application program("sycl", "sycl_invoke_simd");
    program.env =
        merged(program.env, {{"IGC_VCSaveStackCallLinkage", "1"}, {"IGC_VCDirectCallsOnly", "1"}});
    const auto [bare, shimmed] = program.both({});
    CHECK(bare.launches().at(0).registers == 128);
    CHECK(shimmed.launches().at(0).registers == 256);
    CHECK(program.reported("Invoking").number("launched_loop_spill_accesses") == 0);
    // Caller and callee must agree that the last register holds the frame.
    const Outcome listed = program.analyse({"explain", "Invoking", "--listing", "--as-built"});
    const std::string rebuild = listed.out.substr(listed.out.find("Listing of grf256"));
    CHECK(std::ranges::any_of(lines(rebuild), [](auto& line) {
        return contains(line, " ret ") && contains(line, "r255.0");
    }));
}

}  // namespace zeshim::test
