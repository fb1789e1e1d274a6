#include <utility>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

Bytes with_variable(std::vector<KernelSpec> kernels = {{"spilling"}, {"healthy"}}) {
    return build_spirv({.kernels = std::move(kernels), .variable = "counter"});
}

// Launches the kernels, and checks that they and the host share one copy of the variable.
void launch_sharing_state(App& app, ze_module_handle_t module, const Strings& names) {
    void* variable = nullptr;
    check(app.ze.module_global(module, "counter", nullptr, &variable));
    for (const std::string& name : names) {
        app.launch(app.kernel(module, name));
        CHECK(app.record.launches.back().module == *static_cast<std::uint64_t*>(variable));
    }
}

ze_module_handle_t build_program(App& app, const std::vector<Bytes>& inputs,
                                 std::vector<const char*> flags,
                                 std::vector<const ze_module_constants_t*> constants = {}) {
    std::vector<std::size_t> sizes;
    std::vector<const std::uint8_t*> codes;
    for (const Bytes& input : inputs) {
        sizes.push_back(input.size());
        codes.push_back(input.data());
    }
    const ze_module_program_exp_desc_t program{ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC,
                                               nullptr,
                                               static_cast<std::uint32_t>(inputs.size()),
                                               sizes.data(),
                                               codes.data(),
                                               flags.data(),
                                               constants.data()};
    const Client::Built built = app.try_build({ZE_STRUCTURE_TYPE_MODULE_DESC, &program});
    check(built.result);
    return built.module;
}

void fail_with_128_registers(App& app) {
    app.script.kernels["spilling"][0].error = ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

}  // namespace

TEST_CASE("a kernel whose variable cannot be lent keeps its original, and the log says why") {
    const Setup setup{.settings = GENERATE("", "max_group_size=64"),
                      .profile = GENERATE(Profile::old, Profile::current)};
    const Run run = scenario(setup, [](App& app) {
        launch_sharing_state(app, app.build(with_variable()), {"spilling", "healthy"});
        CHECK(app.ran() == Strings{"spilling/128", "healthy/128"});
        CHECK(app.compiles() == 1);
    });
    CHECK(run.log.verdict("spilling") == "skipped/shared_state");
    CHECK(contains(run.log.kernel("spilling").text("detail"), "variable counter"));
}

TEST_CASE("where cutting a kernel out changes its code, the whole module is rebuilt") {
    scenario({}, [](App& app) {
        app.script.cutting_changes_code = true;
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 256);
        CHECK(app.record.builds.back().kernels == Strings{"spilling", "healthy"});
    });
}

TEST_CASE("a program of several inputs is rebuilt with all of its flags and constants") {
    scenario({}, [](App& app) {
        const std::uint32_t id = 5;
        const std::uint16_t value = 0x1234;
        const void* value_address = &value;
        const ze_module_constants_t constants{1, &id, &value_address};
        ze_module_handle_t module = build_program(
            app,
            {build_spirv(
                 {.kernels = {{"healthy"}}, .constants = {{id, 2}}, .exported_function = "f"}),
             build_spirv({.kernels = {{"spilling"}}, .imported_function = "f"})},
            {"-DA ", "-DB"}, {&constants, nullptr});
        app.launch(app.kernel(module, "spilling"));
        app.launch(app.kernel(module, "healthy"));
        REQUIRE(app.ran() == Strings{"spilling/256", "healthy/128"});
        const Launch& launch = app.record.launches[0];
        CHECK(launch.constants == Constants{{id, value}});
        CHECK((contains(launch.flags, "-DA ") && contains(launch.flags, "-DB")));
    });
}

TEST_CASE("a program's pin counts in whichever input it is, and a variable where it is reached") {
    const bool by_pin = GENERATE(false, true);
    scenario({}, [&](App& app) {
        const Bytes other = by_pin ? spirv_with({"healthy"}) : with_variable({{"healthy"}});
        ze_module_handle_t module =
            build_program(app, {spirv_with({"spilling"}), other},
                          {nullptr, by_pin ? "-ze-intel-128-GRF-per-thread" : nullptr});
        app.launch(app.kernel(module, "spilling"));
        CHECK(app.ran() == Strings{by_pin ? "spilling/128" : "spilling/256"});
    });
}

TEST_CASE("a native binary is rebuilt from its SPIR-V, with its options and constants") {
    scenario({.settings = "cache.enabled=false"}, [](App& app) {
        const Constants constants{{3, 77}};
        const Bytes binary =
            app.native_binary(app.build(build_spirv({{{"spilling"}}, {{3}}}), "-DA", constants));
        const Launch launch = app.run_kernel(binary, "spilling");
        CHECK(launch.registers == 256);
        CHECK(launch.constants == constants);
        CHECK(contains(launch.flags, "-DA"));
    });
}

TEST_CASE("a native binary that does not tell enough, or is pinned, stays") {
    const std::string reason = GENERATE("no_spirv", "unknown_constants", "pinned");
    // The cache would know the binary's source.
    const Run run =
        scenario({.settings = std::string(untuned) + "cache.enabled=false"}, [&](App& app) {
            app.script.binaries_hold_spirv = reason != "no_spirv";
            app.script.binaries_hold_constants = reason != "unknown_constants";
            const Bytes binary = app.native_binary(
                app.build(build_spirv({{{"spilling"}}, {{3}}}),
                          reason == "pinned" ? "-ze-intel-128-GRF-per-thread" : "", {{3, 77}}));
            CHECK(app.run_kernel(binary, "spilling").registers == 128);
            // A control tells whether another release has built it.
            CHECK(app.compiles() == (reason == "pinned" ? 2 : 1));
        });
    CHECK(run.log.verdict("spilling") == "skipped/" + reason);
}

TEST_CASE("a rebuild is not used if the driver added an option to the original alone") {
    const Run run = scenario({}, [](App& app) {
        app.script.injected_option = " -cl-fast-relaxed-math";
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 128);
    });
    CHECK(run.log.verdict("spilling") == "skipped/not_reproduced");
}

TEST_CASE("a build that fails is tried once more in large mode") {
    const Run run = scenario({}, [](App& app) {
        fail_with_128_registers(app);
        const Client::Built built = app.try_build(mixed_module());
        check(built.result);
        CHECK(!contains(built.log, "error"));
        app.launch(app.kernel(built.module, "spilling"));
        CHECK(app.ran() == Strings{"spilling/256"});
    });
    CHECK(run.log.verdict("spilling") == "rebuilt/build_failed_at_default");
}

TEST_CASE("a lack of memory reaches the application, whose next build is as it asked") {
    same_as_bare({}, [](App& app) {
        bool has_failed = false;
        app.script.before_call = [&](std::string_view call) {
            const bool fails = call == "zeModuleCreate" && !std::exchange(has_failed, true);
            return fails ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_SUCCESS;
        };
        CHECK(app.try_build(mixed_module()).result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
        app.script.before_call = nullptr;
        app.launch(app.mixed_kernel("healthy"), 1024);
        CHECK(app.compiles() == 1);
    });
}

TEST_CASE("if the retry fails too, the application gets the first error and log") {
    const Run run = scenario({}, [](App& app) {
        fail_with_128_registers(app);
        app.script.kernels["spilling"][1].error = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
        const Client::Built built = app.try_build(mixed_module());
        CHECK(built.result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
        CHECK(built.log == "error: spilling does not build with 128 registers");
        CHECK(app.compiles() == 2);
    });
    CHECK(run.notes("retry_failed").size() == 1);
}

TEST_CASE("a failed build is tried again only if its log blames the registers") {
    const auto [log, retried] = GENERATE(table<std::string, bool>(
        {{"error: total scratch space exceeds HW supported limit: 300000 bytes", true},
         {"we couldn't compile without exceeding max permitted PTSS, drop SIMD", true},
         {"error: undefined reference to `f'", false},
         {"warning: short of registers\nIGC: Internal Compiler Error: Segmentation violation",
          false}}));
    CAPTURE(log);
    scenario({}, [log = log, retried = retried](App& app) {
        fail_with_128_registers(app);
        app.script.kernels["spilling"][0].error_log = log;
        // The application asks for no log.
        const Bytes code = mixed_module();
        const ze_module_desc_t descriptor{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                          .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                          .inputSize = code.size(),
                                          .pInputModule = code.data()};
        ze_module_handle_t module = nullptr;
        CHECK(app.ze.module_create(app.context, app.device, &descriptor, &module, nullptr) ==
              (retried ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE));
        CHECK(app.compiles() == (retried ? 2 : 1));
        if (module != nullptr) check(app.ze.module_destroy(module));
    });
}

TEST_CASE("a failed build stands if a rule keeps one of its kernels from going large") {
    const std::string setting = GENERATE("mode = 'observe'", "registers.forbid = [256]");
    scenario({.config = "[[rule]]\nmatch.kernel = 'healthy'\n" + setting}, [](App& app) {
        fail_with_128_registers(app);
        CHECK(app.try_build(mixed_module()).result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    });
}

TEST_CASE("a failed build stands if its size is pinned or the policy is off") {
    const auto [settings, flags] =
        GENERATE(table<std::string, std::string>({{"", "-cl-intel-128-GRF-per-thread"},
                                                  {"mode=observe", ""},
                                                  {"large_grf.enabled=false", ""},
                                                  {"registers.forbid=[256]", ""}}));
    CAPTURE(settings, flags);
    scenario({.settings = settings}, [flags = flags](App& app) {
        fail_with_128_registers(app);
        CHECK(app.try_build(mixed_module(), flags).result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    });
}

TEST_CASE("the vector back end gets its own option") {
    scenario({}, [](App& app) {
        const Bytes code = build_spirv({.kernels = {{"spilling"}}, .vector_backend = true});
        CHECK(app.run_kernel(code, "spilling", "-vc-codegen").registers == 256);
    });
}

TEST_CASE("importers, libraries and users of function pointers stay untouched") {
    const std::string reason = GENERATE("imports", "library", "function_pointers");
    const Run run = scenario({}, [&](App& app) {
        const ModuleSpec spec{.kernels = {{"spilling"}},
                              .imported_function = reason == "imports" ? "f" : "",
                              .function_pointer = reason == "function_pointers"};
        std::array modules{
            app.build(build_spirv(spec), reason == "library" ? "-library-compilation" : ""),
            app.build(build_spirv({.exported_function = "f"}))};
        check(app.ze.module_link(2, modules.data(), nullptr));
        app.launch(app.kernel(modules[0], "spilling"));
        CHECK(app.record.builds.size() == 2);
    });
    CHECK(run.log.verdict("spilling") == "skipped/" + reason);
}

TEST_CASE("a module with an unknown extension is passed through") {
    const Run run = scenario({}, [](App& app) {
        const Bytes code = mixed_module();
        const Chained unknown{0x7777};
        const Client::Built built =
            app.try_build({ZE_STRUCTURE_TYPE_MODULE_DESC, &unknown, ZE_MODULE_FORMAT_IL_SPIRV,
                           code.size(), code.data()});
        app.launch(app.kernel(built.module, "spilling"));
        CHECK(app.record.builds.size() == 1);
    });
    CHECK(run.log.verdict("spilling") == "skipped/unknown_extension");
}

TEST_CASE("bad module and kernel requests get the driver's own answer") {
    same_as_bare({}, [](App& app) {
        const Bytes code = mixed_module();
        for (const Client::Built& built :
             {app.try_build(as_bytes("not a module at all, of any kind")),
              app.try_build(ByteView{}), app.try_build(ByteView(code).first(24)),
              app.try_build(as_bytes("\177ELF")), app.try_build(code, "", {{99, 1}})}) {
            app.transcript += fmt::format("{:#x} {}\n", +built.result, built.log);
        }
        ze_module_handle_t module = nullptr;
        ze_kernel_handle_t kernel = nullptr;
        const ze_kernel_desc_t missing{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                       .pKernelName = "missing"};
        const ze_kernel_desc_t unnamed{ZE_STRUCTURE_TYPE_KERNEL_DESC};
        for (const ze_result_t result :
             {app.ze.module_create(app.context, app.device, nullptr, &module, nullptr),
              app.ze.kernel_create(app.build(code), &missing, &kernel),
              app.ze.kernel_create(app.build(code), &unnamed, &kernel),
              app.ze.kernel_create(app.build(code), nullptr, &kernel),
              app.ze.kernel_create(nullptr, &missing, &kernel), app.ze.kernel_destroy(nullptr),
              app.ze.module_destroy(nullptr), app.ze.kernel_properties(app.mixed_kernel(), nullptr),
              app.ze.set_group_size(nullptr, 1, 1, 1), app.ze.set_argument(nullptr, 0, 0, nullptr),
              app.ze.launch(app.list, nullptr, &one_group, nullptr, 0, nullptr),
              app.ze.launch_cooperative(app.list, app.mixed_kernel(), nullptr, nullptr, 0,
                                        nullptr)}) {
            app.transcript += fmt::format("{:#x}\n", +result);
        }
    });
}

}  // namespace zeshim::test
