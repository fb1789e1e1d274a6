// vLLM's libraries, which another compiler release has built ahead of time.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <filesystem>
#include <set>

#include "tests/applications/application.hpp"
#include "tests/tools/inspector.hpp"

namespace zeshim::test {
namespace {

Records spilling(Records kernels) {
    std::erase_if(kernels,
                  [](const Json& kernel) { return kernel.number("before_spill_bytes") == 0; });
    return kernels;
}

}  // namespace

TEST_CASE_METHOD(
    Inspector,
    "vLLM: the installed compiler alone cures the GEMMs that spill, and no other changes") {
    const std::string library = vllm_library("libgrouped_gemm_xe_2.so");
    const Records all =
        kernels(StackKind::current, {library, "--device", "bmg", "--set", "dump.enabled=true",
                                     "--set", "dump.dir=" + dir / "dumps"});
    const Records cured = spilling(all);
    REQUIRE(cured.size() == 5);
    CHECK(all.where("decision", "healthy").size() == all.size() - cured.size());
    for (const Json& kernel : cured) {
        CHECK(kernel.text("build") == "recompile");
        CHECK(kernel.number("after_spill_bytes") == 0);
    }

    // An application that asks for the rebuild's figures gets them from the driver, which has
    // loaded it.
    const Json& worst = cured.front();
    std::string archive;
    for (const std::string& file : list_files(dir / "dumps")) {
        if (file.ends_with(".bin") && contains(file, worst.text("module_hash"))) archive = file;
    }
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{"native=" + archive, "kernel=" + worst.text("name")};
    CHECK(rig.bare(steps).spills().at(0) == worst.number("before_spill_bytes"));
    CHECK(rig.shimmed(steps, "rebuild.queries=rebuilt").spills() == Sizes{0});
    CHECK(rig.shimmed(steps, "rebuild.queries=rebuilt\nrecompile.enabled=false")
              .log.of_type("candidate")
              .where("build", "recompile")
              .empty());
}

TEST_CASE_METHOD(Inspector,
                 "vLLM: inspect lists the attention kernels as built, by names that choose one") {
    const Arguments library{vllm_library("libattn_kernels_xe_2.so"), "--device", "bmg"};
    const Records all = kernels(StackKind::current, joined(library, {"--as-built"}));
    CHECK(all.size() == 956);
    CHECK(spilling(all).size() == 290);
    std::set<std::string> untagged;
    for (const Json& kernel : all) {
        const std::string name = kernel.text("short_name");
        untagged.insert(name.substr(0, name.rfind('@')));
        CHECK_FALSE((kernel.text("demangled_name").starts_with("_Z") ||
                     kernel.has("before_instructions") || kernel.has("built_by")));
    }
    CHECK(untagged.size() == all.size());

    const std::string worst = all.front().text("short_name");
    REQUIRE(worst.starts_with("XeFMHAFwdSplitKVKernel<.."));
    const Json tried =
        kernels(StackKind::current,
                joined(library, {"--kernel", worst, "--set", "large_grf.other_spill_cost=false",
                                 "--set", "large_grf.schedule_for_pressure=false"}))
            .only();
    CHECK(tried.text("name") == all.front().text("name"));
    CHECK(tried["candidates"].items().at(0).text("build") == "recompile");

    // The tag alone picks it, and so none of its namesakes' modules is built.
    const std::string tagged = "XeFMHAFwdSplitKVKernel" + worst.substr(worst.rfind('@'));
    const Outcome one =
        on(StackKind::current, joined({"inspect", "--as-built", "--kernel", tagged}, library));
    CHECK(contains(one.out, "1 kernel: "));
    CHECK_FALSE(contains(one.err, "bmg: 1/"));
}

TEST_CASE_METHOD(Inspector, "vLLM: a library whose only image is empty holds no kernel") {
    const Outcome outcome =
        on(StackKind::current, {"inspect", vllm_library("xpumem_allocator.abi3.so")});
    CHECK(contains(outcome.err, "it holds no kernel"));
}

TEST_CASE_METHOD(Inspector, "vLLM: inspect reads every library", "[.slow]") {
    for (const auto& file : std::filesystem::directory_iterator(vllm_library(""))) {
        if (file.path().extension() != ".so") continue;
        // The device of this one cannot be simulated, so the driver has to compile it for another.
        const Arguments more = file.path().string().ends_with("xe_3.so")
                                   ? Arguments{"--device", "nvl", "--kernel", "ReduceSplitK@5e3961"}
                                   : Arguments{};
        const Outcome outcome =
            on(StackKind::current, joined({"inspect", file.path(), "--as-built"}, more));
        INFO(outcome);
        CHECK((outcome.status == 0 || contains(outcome.err, "it holds no kernel")));
    }
}

TEST_CASE_METHOD(Inspector, "vLLM: every attention kernel that spills is tried", "[.slow]") {
    const Command plain = command({"inspect", vllm_library("libattn_kernels_xe_2.so"), "--device",
                                   "bmg", "--format", "json"});
    Command whole = require_stack(StackKind::current).command(plain.argv, plain.env);
    whole.timeout_seconds = 3600;
    const Records tried = spilling({Json::parse(run_ok(whole).out)["kernels"].items()});
    CHECK(tried.where("decision", "skipped").empty());
    const Records rebuilt = tried.where("decision", "rebuilt");
    for (const Json& kernel : rebuilt) {
        CHECK((kernel.number("after_spill_bytes") == 0 ||
               kernel.number("after_spill_traffic") < kernel.number("before_spill_traffic")));
    }
    const auto spilling_after = std::ranges::count_if(
        rebuilt, [](const Json& kernel) { return kernel.number("after_spill_bytes") > 0; });
    WARN(rebuilt.size() << " of " << tried.size() << " improve, "
                        << rebuilt.where("build", "recompile").size()
                        << " by the installed compiler alone, and "
                        << rebuilt.size() - spilling_after
                        << " no longer spill; spill traffic goes from "
                        << tried.sum("before_spill_traffic") << " to "
                        << tried.sum("after_spill_traffic"));
}

}  // namespace zeshim::test
