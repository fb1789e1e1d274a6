// OpenMP offload, from icpx 2025 and ifx 2026.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/applications/application.hpp"

namespace zeshim::test {
namespace {

std::string spilling_loop(Language language) {
    return language == Language::cxx ? "advance<0>" : "plain";
}

// Whether its rebuild lacks the program's reduction.
bool is_built_apart(const Application& program, const Json& region) {
    const std::string rebuild =
        read_file(program.dir / ("cache/" + region.text("after_binary") + ".entry"));
    return !contains(rebuild, ".text." + program.reported("total").text("name"));
}

}  // namespace

TEST_CASE("OpenMP: a loop runs its cure, and waits for no other region") {
    const Language language = GENERATE(Language::cxx, Language::fortran);
    OpenMpProgram program(language);
    const auto [bare, shimmed] = program.both({"loop"});
    REQUIRE(bare.launches().at(0).spill > 0);
    CHECK(shimmed.launches().at(0).registers == 256);
    CHECK(shimmed.launches().at(0).spill == 0);

    const Json loop = program.reported(spilling_loop(language));
    for (const Json& wait : shimmed.log.of_type("span").where("kind", "wait"))
        CHECK(wait.text("subject") == loop.text("kernel_id"));
    CHECK(is_built_apart(program, loop));
    CHECK(loop.has("fills_device"));
    CHECK(shimmed.log.where("name", "Intel_Symbol_Table_Void_Program").empty());
    CHECK(program.report({})["totals"].number("kernels") == 4);
    const Outcome explained = program.analyse({"explain", spilling_loop(language)});
    INFO(explained);
    CHECK((explained.status == 0 && contains(explained.out, loop.text("short_name"))));
}

TEST_CASE("OpenMP: a region that reads a variable is cured in a program of several inputs") {
    OpenMpProgram program(Language::cxx);

    const auto [bare, shimmed] = program.both(
        {"variable", "library"}, "dump.enabled=true\ndump.dir=" + program.dir / "dumps");
    REQUIRE(std::ranges::any_of(list_files(program.dir / "dumps"),
                                [](auto& file) { return file.ends_with("input-1.spv"); }));
    CHECK(bare.registers() == Sizes{128, 128});
    CHECK(shimmed.registers() == Sizes{256, 128});
    const Json region = program.reported("advance_with_variable");
    CHECK(contains(region["shared_variables"].dump(), "parameters"));
    CHECK(is_built_apart(program, region));
}

TEST_CASE("OpenMP: a reduction runs its cure with the preset that the advice names") {
    OpenMpProgram program(GENERATE(Language::cxx, Language::fortran));
    CHECK(program.both({"reduction"}).shimmed.launches().at(0).registers == 128);
    const Json total = program.reported("total");
    CHECK(total.number("max_group_items") == 1024);
    CHECK(contains(total["advice"].dump(), "zeshim run --config openmp -- APP"));

    const Command plain = program.bare_command({"reduction"});
    const Environment env = merged(
        plain.env, {{"HOME", program.dir.path()}, {"ZESHIM_CACHE_DIR", program.dir / "cache"}});
    const Trial preset{
        run_ok({joined({zeshim_command(), "run", "--config", "openmp", "--"}, plain.argv), env})};
    CHECK(preset.launches().at(0).registers == 256);
    CHECK(preset.launches().at(0).spill == 0);
}

TEST_CASE("OpenMP: run --simulate needs no further variable") {
    const OpenMpProgram program(GENERATE(Language::cxx, Language::fortran));
    const Outcome outcome = run_ok({joined({zeshim_command(), "run", "--simulate", "bmg", "--"},
                                           program.bare_command({"loop"}).argv),
                                    {{"HOME", program.dir.path()},
                                     {"OMP_TARGET_OFFLOAD", "MANDATORY"},
                                     {"PrintKernelDispatchParameters", "1"}}});
    INFO(outcome);
    CHECK(contains(outcome.out, "done\n"));
    CHECK(Trial{outcome}.registers().at(0) == 256);
}

TEST_CASE("OpenMP: inspect reads a Fortran program, and names regions by their procedures") {
    const OpenMpProgram program(Language::fortran);
    const Outcome outcome = run_ok(program.stack.command(
        {zeshim_command(), "inspect", build_path("bin/openmp_fortran"), "--device", "bmg",
         "--as-built", "--format", "json", "--sort", "name"},
        {{"HOME", program.dir.path()}}));
    Arguments procedures;
    for (const Json& kernel : Json::parse(outcome.out)["kernels"].items()) {
        const std::string name = kernel.text("short_name");
        procedures.push_back(name.substr(0, name.find(':')));
    }
    CHECK(procedures == Arguments{"MAIN", "finish", "plain", "total"});
}

}  // namespace zeshim::test
