#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

void expect_untouched(App& app, ByteView code, const std::string& flags = "") {
    app.run_kernel(code, "spilling", flags);
    CHECK(app.record.builds.size() == 1);
    CHECK(app.workers.started == 0);
}

}  // namespace

TEST_CASE("only the spilling kernel is rebuilt, from a module that holds it alone") {
    const Run run = scenario({}, [](App& app) {
        ze_module_handle_t module = app.build(mixed_module());
        app.launch(app.kernel(module, "healthy"));
        CHECK(app.record.builds.size() == 1);
        app.launch(app.kernel(module, "spilling"));
        CHECK(app.ran() == Strings{"healthy/128", "spilling/256"});
        CHECK(app.record.launches.at(0).module == 1);
        CHECK(app.record.builds.at(1).kernels == Strings{"spilling"});
    });
    CHECK(run.log.verdict("healthy") == "healthy/no_spill");
    CHECK(run.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(run.err.empty());
}

TEST_CASE("a kernel that is created again is not built again") {
    const std::uint32_t large_spill = GENERATE(0, 4096);
    scenario({.settings = std::string(untuned) + "cache.enabled=false"}, [&](App& app) {
        app.script.kernels["spilling"] = spills(4096, large_spill);
        ze_module_handle_t module = app.build(mixed_module());
        for (int handle = 0; handle < 2; ++handle) {
            ze_kernel_handle_t kernel = app.kernel(module, "spilling");
            app.launch(kernel);
            app.destroy(kernel);
            CHECK(app.record.launches.back().spill == large_spill);
        }
        CHECK(app.workers.compiles == 2);
    });
}

TEST_CASE("only kernels that are created are built, each by itself") {
    scenario({.settings = untuned}, [](App& app) {
        for (const char* name : {"a", "b", "c"}) app.script.kernels[name] = spills(64, 0);
        ze_module_handle_t module = app.build(spirv_with({"a", "b", "c"}));
        for (const char* name : {"c", "a"}) {
            app.launch(app.kernel(module, name));
            CHECK(app.record.builds.back().kernels == Strings{name});
        }
        CHECK(app.workers.compiles == 4);
    });
}

TEST_CASE("only a spill above the threshold is rebuilt") {
    const int threshold = GENERATE(4095, 4096);
    const Run run = scenario({.settings = fmt::format("large_grf.spill_threshold={}", threshold)},
                             [&](App& app) {
                                 CHECK(app.run_kernel(mixed_module(), "spilling").registers ==
                                       (threshold == 4095 ? 256 : 128));
                             });
    CHECK(run.log.verdict("spilling") ==
          (threshold == 4095 ? "rebuilt/spills_less" : "healthy/below_threshold"));
}

TEST_CASE("constants of every width and build flags carry over") {
    scenario({}, [](App& app) {
        const Constants constants{
            {1, 0xab}, {2, 0xabcd}, {40, 0xabcdef01}, {7, 0x0123456789abcdef}};
        const Bytes code = build_spirv({{{"spilling"}}, {{1, 1}, {2, 2}, {40, 4}, {7, 8}, {9, 4}}});
        const Launch launch = app.run_kernel(code, "spilling", "-ze-opt-level=1 -g", constants);
        CHECK(launch.registers == 256);
        CHECK(launch.constants == constants);
        CHECK(contains(launch.flags, "-ze-opt-level=1 -g"));
    });
}

TEST_CASE("a size pinned by an option stands, in every spelling") {
    const std::string suffix =
        GENERATE("128-GRF-per-thread", "256-GRF-per-thread", "512-GRF-per-thread",
                 "large-register-file", "exp-register-file-size 128", "exp-register-file-size=128",
                 "register-file-size=128", "reqd-eu-thread-count 8", "num-thread-per-eu 8",
                 "regular-grf-kernel spill", "large-grf-kernel spilling");
    const Run run = scenario({.settings = untuned}, [&](App& app) {
        app.script.kernels["spilling"] = spills(4096, 64);
        for (const char* prefix : {"-", "-ze-", "-ze-intel-", "-ze-opt-", "-cl-", "-cl-intel-"}) {
            CAPTURE(prefix, suffix);
            app.record.builds.clear();
            expect_untouched(app, mixed_module(), "-g\t" + (prefix + suffix) + " -O2");
        }
    });
    CHECK(run.log.of_type("kernel").where("reason", "pinned").size() == 6);
}

TEST_CASE("a size pinned inside the SPIR-V stands") {
    const KernelSpec pinned = GENERATE(KernelSpec{.name = "spilling", .threads_per_eu = 8},
                                       KernelSpec{.name = "spilling", .maximum_registers = 128});
    const Run run = scenario({.settings = untuned},
                             [&](App& app) { expect_untouched(app, build_spirv({{pinned}})); });
    CHECK(run.log.verdict("spilling") == "skipped/pinned");
}

TEST_CASE("the auto option and another kernel's pin are no pin") {
    const std::string flags =
        GENERATE("-ze-intel-enable-auto-large-GRF-mode", "-ze-opt-regular-grf-kernel healthy");
    scenario({}, [&](App& app) {
        const Bytes code = build_spirv({{{"spilling"}, {.name = "healthy", .threads_per_eu = 8}}});
        const Launch launch = app.run_kernel(code, "spilling", flags);
        CHECK(launch.registers == 256);
        CHECK(!contains(launch.flags, "auto"));
    });
}

TEST_CASE("a rebuild that spills no less is destroyed at once") {
    const std::uint32_t large_spill = GENERATE(4096, 5120);
    const Run run = scenario({}, [&](App& app) {
        app.script.kernels["spilling"] = spills(4096, large_spill);
        const std::size_t before = app.record.live_handles;
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 128);
        CHECK(app.record.live_handles == before + 2);
    });
    CHECK(run.log.verdict("spilling") == "kept/no_gain");
}

TEST_CASE("a failed rebuild leaves the original and logs the driver's code") {
    const Run run = scenario({}, [](App& app) {
        app.script.kernels["spilling"][1].error = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 128);
    });
    CHECK(run.log.verdict("spilling") == "kept/build_failed");
    CHECK(run.log.kernel("spilling").number("error_code") == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST_CASE("a rebuild keeps the kernel's SIMD width") {
    scenario({}, [](App& app) {
        app.script.kernels["spilling"][1].simd = 32;
        CHECK(app.run_kernel(mixed_module(), "spilling").simd == 16);
    });
}

TEST_CASE("a required group that the large build cannot take keeps the original") {
    const Run run = scenario({.profile = GENERATE(Profile::old, Profile::current)}, [](App& app) {
        const Bytes code =
            build_spirv({{{.name = "spilling", .required_group = Dim3{1024, 1, 1}}}});
        app.launch(app.kernel(app.build(code), "spilling"), 1024);
        CHECK(app.ran() == Strings{"spilling/128"});
    });
    CHECK(!run.log.kernel("spilling").flag("applied"));
}

TEST_CASE("the build log and the native binary are the application's own") {
    same_as_bare({}, [](App& app) {
        const Client::Built built = app.try_build(mixed_module());
        app.launch(app.kernel(built.module, "spilling"));
        CHECK(built.log == "warning: spilling spills\n");
        app.transcript = as_text(app.native_binary(built.module));
    });
}

TEST_CASE("a device that is known to lack large registers gets no build with them") {
    const Setup setup{.settings = untuned,
                      .profile = GENERATE(Profile::old, Profile::current),
                      .prepare = [](Script& script) {
                          script.register_sizes = {128};
                          script.pci_id = 0x9a49;
                      }};
    scenario(setup, [&](App& app) { expect_untouched(app, mixed_module()); });
}

TEST_CASE("a device that sizes registers itself gets the next size") {
    const auto [first, next] =
        GENERATE(table<std::uint32_t, std::uint32_t>({{192, 256}, {256, 512}}));
    const Setup setup{.prepare = [first = first](Script& script) {
        script.ip_version = 35U << 22;
        script.register_sizes = {64, 128, 192, 256, 512};
        script.default_registers = first;
        script.kernels["spilling"] = {{}, {.registers = first, .spill = 64}};
    }};
    scenario(setup, [next = next](App& app) {
        CHECK(app.run_kernel(mixed_module(), "spilling", "-ze-intel-enable-auto-large-GRF-mode")
                  .registers == next);
    });
}

TEST_CASE("figures and limits stay the original's, and only the suggested group is the rebuild's") {
    scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.launch(kernel);
        ChainedWord max_group{{structure::kernel_max_group}};
        ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &max_group};
        check(app.ze.kernel_properties(kernel, &properties));
        CHECK(max_group.value == 1024);
        CHECK(properties.maxNumSubgroups == 64);
        CHECK(properties.spillMemSize == 4096);
        CHECK(properties.pNext == &max_group);

        Dim3 group{};
        check(app.ze.suggest_group_size(kernel, 4096, 1, 1, &group[0], &group[1], &group[2]));
        CHECK(group[0] == 512);
        std::uint32_t cooperative_groups = 0;
        check(app.ze.set_group_size(kernel, 1024, 1, 1));
        check(app.ze.suggest_cooperative(kernel, &cooperative_groups));
        CHECK(cooperative_groups == 8);
    });
}

TEST_CASE("a module on a sub-device is rebuilt") {
    scenario({}, [](App& app) {
        std::uint32_t count = 1;
        check(app.ze.sub_devices(app.device, &count, &app.device));
        CHECK(app.run_kernel(mixed_module(), "spilling").registers == 256);
    });
}

}  // namespace zeshim::test
