// Unmodified Triton, over a stand-in for PyTorch.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <sstream>

#include "tests/applications/application.hpp"

namespace zeshim::test {
namespace {

Arguments model(const Arguments& arguments) {
    return joined({program_source("triton_model.py")}, arguments);
}

// Returns the first NAME=VALUE of this name that the text advises.
std::string advised(const Json& sentences, const std::string& name) {
    for (const Json& sentence : sentences.items()) {
        const std::string text = sentence.text();
        const std::size_t start = text.find(name + '=');
        if (start != std::string::npos)
            return text.substr(start, text.find_first_of(", `", start) - start);
    }
    return {};
}

}  // namespace

TEST_CASE_METHOD(TritonPython,
                 "Triton: attention is cured, and Triton's own second build is no kernel") {
    const auto [plain, trial] = both(model({"attention", "BLOCK=64", "num_warps=4"}));
    REQUIRE(plain.launches().at(0).spill > 0);
    CHECK(trial.launches().at(0).spill == 0);
    REQUIRE(trial.log.of_type("kernel").size() == 2);
    CHECK(report({})["totals"].number("kernels") == 1);
    CHECK(analyse({"check", "--max-spill", "0", "--include-unlaunched"}).status == 0);
    CHECK_FALSE(reported("attention").flag("fills_device"));

    const Outcome explained = analyse({"explain", "attention"});
    INFO(explained);
    CHECK(contains(explained.out, "triton_model.py:"));
    CHECK_FALSE(contains(explained.out, "-g"));
    CHECK_FALSE(contains(explained.out, "OpenCL"));
}

TEST_CASE_METHOD(TritonPython, "Triton: each option that the report advises ends the spill") {
    const Arguments softmax = model({"softmax", "BLOCK=4096", "num_warps=4"});
    if (GENERATE(false, true)) env["TRITON_DISABLE_LINE_INFO"] = "1";
    shimmed(softmax);
    const Json kernel = reported("softmax");
    REQUIRE(kernel.number("before_spill_bytes") > 0);
    for (const char* option : {"grf_mode", "num_warps"}) {
        const std::string change = advised(kernel["source_changes"], option);
        INFO(kernel["source_changes"]);
        REQUIRE_FALSE(change.empty());
        CHECK(bare(joined(softmax, {change})).launches().at(0).spill == 0);
    }
}

TEST_CASE_METHOD(TritonPython,
                 "Triton: a kernel of 64 warps gets no advice that fails or does nothing") {
    const Arguments softmax =
        model({"softmax", "BLOCK=131072", "num_warps=64", "threads_per_warp=16"});
    // With and without a further build that takes its groups.
    const std::string settings = GENERATE("", untuned);
    const Trial trial = both(softmax, settings).shimmed;
    CHECK(trial.registers() == Sizes{128});
    const Json kernel = reported("softmax");
    INFO(kernel);
    for (const char* useless :
         {"grf_mode", "num_warps=", "rebuild.queries", "groups of up to 512 it"})
        CHECK_FALSE(contains(kernel.dump(), useless));
    CHECK(contains(kernel["advice"].dump(), "half the block"));
    CHECK(bare(joined(softmax, {"BLOCK=65536"})).launches().at(0).spill <
          trial.launches().at(0).spill / 2);

    CHECK(shimmed(softmax, settings + "rebuild.queries=rebuilt").registers() == Sizes{128});
    CHECK(contains(reported("softmax")["advice"].dump(), "has not made its groups that small"));
}

TEST_CASE_METHOD(TritonPython,
                 "Triton: the autotuner finds the same configurations valid, and times no wait") {
    env["TIMED_FILE"] = dir / "timed";
    // The kernel refuses the last.
    const auto [plain, trial] =
        both(model({"autotune", "sizes=[(1024,4),(4096,4),(8192,8),(32,1)]"}));
    CHECK(contains(trial.out, "8 is valid"));
    CHECK(contains(trial.out, "1 is invalid"));
    CHECK(trial.launches().size() == plain.launches().size());
    for (const Trial::Launch& launch : trial.launches()) CHECK(launch.spill == 0);
    const Json totals = report({"--launched"})["totals"];
    CHECK(totals.number("kernels") == 3);
    CHECK(totals.number("rebuilt") == 2);
    CHECK(report({})["totals"].number("spilled") == 2);

    const Records waits = trial.log.of_type("span").where("kind", "wait");
    REQUIRE_FALSE(waits.empty());
    std::istringstream timed(read_file(dir / "timed"));
    unsigned intervals = 0;
    for (std::uint64_t start = 0, end = 0; timed >> start >> end; ++intervals) {
        for (const Json& wait : waits)
            CHECK((wait.number("start_ns") >= end ||
                   wait.number("start_ns") + wait.number("duration_ns") <= start));
    }
    CHECK(intervals > 0);
}

TEST_CASE(
    "Triton: where later releases launch the second build and destroy the first, one kernel "
    "remains") {
    Application client("sycl", "client_linked");
    const Trial trial = client.shimmed({module("mixed"), "kernel=spilling", "destroy", large_flags,
                                        module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{256});
    CHECK(client.reported("spilling").number("launches") == 1);
    CHECK(client.report({})["totals"].number("spilled") == 0);
    CHECK(client.analyse({"check", "--max-spill", "0", "--include-unlaunched"}).status == 0);
}

}  // namespace zeshim::test
