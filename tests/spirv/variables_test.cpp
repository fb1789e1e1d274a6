#include "formats/spirv/variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "tests/spirv/modules.hpp"

namespace zeshim::test {
namespace {

using Symbols = std::vector<std::string>;

constexpr const char* host_writes = "!0x00050047 %v !6188 !2 \"v\"\n";

bool is_state(const std::string& storage, const std::string& annotations = "",
              const std::string& use = "%x = OpLoad %uint %v") {
    const Bytes code = assemble(
        {.annotations = "OpName %v \"state\"\n" + annotations,
         .globals = fmt::format("%t = OpTypePointer {0} %uint\n%v = OpVariable %t {0}", storage),
         .functions = function("k", use)});
    const spirv::Module module(code);
    return !spirv::state_in_use(std::array{&module}).empty();
}

std::vector<spirv::Variable> reached(const std::vector<Bytes>& codes, std::string_view kernel) {
    const std::vector<spirv::Module> modules(codes.begin(), codes.end());
    std::vector<const spirv::Module*> all;
    for (const spirv::Module& module : modules) all.push_back(&module);
    return spirv::variables_reached(all, kernel);
}

Symbols symbols_of(const std::vector<spirv::Variable>& variables) {
    Symbols symbols;
    for (const spirv::Variable& variable : variables) symbols.push_back(variable.symbol);
    std::ranges::sort(symbols);
    return symbols;
}

// %k reaches `counter` through a call, and %other reaches `held` through the constant `table`.
Bytes two_kernels_with_variables() {
    return assemble({.entry_points = R"(OpEntryPoint Kernel %k "k"
                                        OpEntryPoint Kernel %other "other"
                                        OpEntryPoint Kernel %apart "apart")",
                     .annotations = R"(OpName %held "held"
                                       OpName %table "table"
                                       OpDecorate %counter LinkageAttributes "counter" Export
                                       OpDecorate %table Constant)",
                     .globals = R"(%t = OpTypePointer CrossWorkgroup %uint
                                   %tt = OpTypePointer CrossWorkgroup %t
                                   %counter = OpVariable %t CrossWorkgroup %u3
                                   %held = OpVariable %t CrossWorkgroup %u0
                                   %table = OpVariable %tt CrossWorkgroup %held)",
                     .functions = function("count", "OpStore %counter %u1") +
                                  function("k", "%call = OpFunctionCall %void %count") +
                                  function("other", "%x = OpLoad %t %table") + function("apart")});
}

}  // namespace

TEST_CASE("only writable program-scope variables in use are state") {
    CHECK(is_state("CrossWorkgroup"));
    CHECK(is_state("CrossWorkgroup", "OpDecorate %v LinkageAttributes \"v\" Import"));
    CHECK(is_state("UniformConstant", host_writes));
    CHECK(is_state("CrossWorkgroup", std::string("OpDecorate %v Constant\n") + host_writes));
    CHECK(is_state("CrossWorkgroup", "", "!0x00021f40 %v"));
    CHECK(!is_state("CrossWorkgroup", "", ""));
    CHECK(!is_state("CrossWorkgroup", "OpDecorate %v Constant"));
    CHECK(!is_state("CrossWorkgroup", "OpDecorate %v BuiltIn WorkDim"));
    CHECK(!is_state("CrossWorkgroup",
                    "OpDecorate %v LinkageAttributes \"__spirv_BuiltInWorkDim\" Import"));
    CHECK(!is_state("UniformConstant"));
    CHECK(!is_state("Workgroup"));
}

TEST_CASE("a kernel reaches variables through its calls and through initial values") {
    const Bytes code = two_kernels_with_variables();
    CHECK(reached({code}, "apart").empty());

    const std::vector<spirv::Variable> called = reached({code}, "k");
    REQUIRE(symbols_of(called) == Symbols{"counter"});
    CHECK(called[0].bytes == 4U);
    CHECK(!called[0].is_held_by_constant);

    const std::vector<spirv::Variable> indirect = reached({code}, "other");
    REQUIRE(symbols_of(indirect) == Symbols{"held", "table"});
    for (const spirv::Variable& variable : indirect) {
        CHECK(variable.holds_state == (variable.symbol == "held"));
        CHECK(variable.is_held_by_constant == variable.holds_state);
    }
}

TEST_CASE("a kernel reaches the variables of a module that it is linked with") {
    const Bytes library = assemble(
        {.entry_points = "",
         .annotations = R"(OpName %v "hidden"
                                    OpDecorate %f LinkageAttributes "f" Export)",
         .globals = "%t = OpTypePointer CrossWorkgroup %uint\n%v = OpVariable %t CrossWorkgroup",
         .functions = function("f", "OpStore %v %u1")});
    const Bytes caller = assemble(
        {.entry_points = "OpEntryPoint Kernel %k \"k\"\nOpEntryPoint Kernel %apart \"apart\"",
         .annotations = "OpDecorate %f LinkageAttributes \"f\" Import",
         .functions = "%f = OpFunction %void None %plain\nOpFunctionEnd\n" +
                      function("k", "%call = OpFunctionCall %void %f") + function("apart")});
    const std::vector<spirv::Variable> variables = reached({library, caller}, "k");
    REQUIRE(symbols_of(variables) == Symbols{"hidden"});
    CHECK(variables[0].has_own_symbol);
    CHECK(reached({library, caller}, "apart").empty());

    // The linker renames it if another module has one of that name, even one that no kernel
    // reaches.
    const Bytes namesake = assemble(
        {.entry_points = "",
         .annotations = R"(OpName %v "hidden")",
         .globals = "%t = OpTypePointer CrossWorkgroup %uint\n%v = OpVariable %t CrossWorkgroup"});
    CHECK_FALSE(reached({namesake, library, caller}, "k").at(0).has_own_symbol);
}

TEST_CASE("imported variables lose their definitions, and the module stays valid") {
    const Bytes code = two_kernels_with_variables();
    const Bytes imported =
        spirv::import_variables(spirv::Module(code), {"counter", "held", "table"});
    CHECK(validation_errors(imported).empty());
    const TempDir dir;
    const std::string text =
        run_ok({{require_tool("spirv-dis"), save(dir, "m.spv", imported)}}).out;
    CHECK(contains(text, R"(LinkageAttributes "counter" Import)"));
    CHECK(contains(text, R"(LinkageAttributes "held" Import)"));
    CHECK(!contains(text, "Export"));
    CHECK(contains(text, "CrossWorkgroup %held"));
}

}  // namespace zeshim::test
