#include <catch2/generators/catch_generators.hpp>

#include "tests/tools/user.hpp"

namespace zeshim::test {

TEST_CASE(
    "the check of layers finds a cycle, a GPU API in the engine, a mutex and a folder without a "
    "place") {
    const auto [path, line, complaint] = GENERATE(table<std::string, std::string, std::string>(
        {{"shim/kernels/a.cpp", "#include \"shim/runtime.hpp\"", ""},
         {"shim/driver/a.cpp", "#include \"shim/kernels/b.hpp\"", "a later layer"},
         {"policies/cures/a.cpp", "#include \"engine/b.hpp\"", "a later layer"},
         {"engine/a.hpp", "#include <level_zero/ze_api.h>", "knows no GPU API"},
         {"formats/a.hpp", "mutable std::mutex mutex_;", "a forked child"},
         {"shim/new/a.cpp", "", "no place"}}));
    const TempDir dir;
    make_dirs(dir / "shim/driver");
    make_dirs(dir / path.substr(0, path.rfind('/')));
    dir.write(path, line + '\n');
    const Outcome outcome =
        run({{source_path("scripts/check-layers"), dir.path()}, {{"HOME", dir.path()}}});
    CAPTURE(path, outcome);
    CHECK(outcome.status == (complaint.empty() ? 0 : 1));
    CHECK(contains(outcome.err, complaint));
}

TEST_CASE("the check of calls finds one that takes a kernel or module and is not classified") {
    const auto [declaration, complaint] = GENERATE(table<std::string, std::string>(
        {{"zeKernelSetGroupSize(\n  ze_kernel_handle_t hKernel,  ///< (a; b)\n  uint32_t x\n);",
          ""},
         {"zeKernelGetName(ze_kernel_handle_t kernel);", ""},
         {"zeNew(ze_event_handle_t event);  // no ze_kernel_handle_t", ""},
         {"zeNew(\n  int a,  ///< (a; b)\n  ze_kernel_handle_t* kernels\n);", "zeNew"},
         {"zexNew(zet_module_handle_t module);", "zexNew"}}));
    const TempDir dir;
    dir.write("api.h",
              "ZE_APIEXPORT ze_result_t ZE_APICALL\nzeModuleDestroy(ze_module_handle_t m);\n"
              "ZE_APIEXPORT ze_result_t ZE_APICALL\n" +
                  declaration + '\n');
    const Outcome outcome =
        run({{source_path("scripts/check-calls"), dir.path()}, {{"HOME", dir.path()}}});
    CAPTURE(declaration, outcome);
    CHECK(outcome.status == (complaint.empty() ? 0 : 1));
    CHECK(contains(outcome.err, complaint));
    CHECK(contains(outcome.out, "zeModuleDestroy"));
}

}  // namespace zeshim::test
