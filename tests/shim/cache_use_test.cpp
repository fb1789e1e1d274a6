#include <sys/stat.h>
#include <unistd.h>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

class Cached {
protected:
    // Launches "spilling" in a new process that shares the cache. `builds` are the workers', with
    // the control.
    Run launch(int builds, std::uint32_t registers = 256) {
        return scenario(setup, [&](App& app) {
            CHECK(app.run_kernel(build_spirv(module), "spilling", flags, constants).registers ==
                  registers);
            CHECK(app.record.launches.back().constants == constants);
            CHECK((app.workers.compiles == builds && app.workers.started == builds));
        });
    }

    TempDir dir;
    Setup setup{.env = {{"ZESHIM_CACHE_DIR", dir / "cache"}}};
    ModuleSpec module{{{"spilling"}, {"healthy"}}, {{1}}};
    std::string flags;
    Constants constants{{1, 10}};
};

}  // namespace

TEST_CASE_METHOD(Cached, "a second run loads the rebuild from the cache") {
    setup.profile = GENERATE(Profile::old, Profile::current);
    CHECK(launch(2).log.kernel("spilling").text("cache") == "miss");
    const Json warm = launch(0).log.kernel("spilling");
    CHECK(warm.text("cache") == "hit");
    CHECK(warm.number("after_registers") == 256);
}

TEST_CASE_METHOD(Cached, "a second run does not repeat a rebuild that did not help") {
    setup.prepare = [](Script& script) { script.kernels["spilling"] = spills(64, 64); };
    launch(4, 128);
    CHECK(launch(0, 128).log.verdict("spilling") == "kept/no_gain");
}

TEST_CASE_METHOD(Cached, "a rebuild that failed is tried again by the next run") {
    const ze_result_t error =
        GENERATE(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
    setup.settings = untuned;
    setup.prepare = [&](Script& script) { script.kernels["spilling"][1].error = error; };
    launch(2, 128);
    setup.prepare = nullptr;
    launch(1);
}

TEST_CASE_METHOD(Cached, "whatever changes the output misses the cache") {
    launch(2);
    SECTION("flags") { flags = "-DX"; }
    SECTION("constants") { constants[1] = 11; }
    SECTION("code") { module.kernels[0].arguments = mixed_arguments(); }
    SECTION("driver") {
        setup.prepare = [](Script& script) { ++script.driver_build; };
    }
    SECTION("device") {
        setup.prepare = [](Script& script) { ++script.ip_version; };
    }
    SECTION("added options") { setup.settings = "build.add_options=[\"-DX\"]"; }
    SECTION("a cause that shows only in the application's own code") {
        setup.prepare = [](Script& script) { script.kernels["spilling"] = spills(2048, 0); };
    }
    launch(2);
}

TEST_CASE_METHOD(Cached, "what differs between ranks and jobs does not miss the cache") {
    launch(2);
    setup.env = merged(setup.env, {{"PMIX_RANK", "7"},
                                   {"OMPI_MCA_orte_hnp_uri", "x"},
                                   {"NEO_CACHE_DIR", "/job/7"},
                                   {"IGC_ChangesNothing", "1"},
                                   {"PWD", "/job"}});
    setup.prepare = [](Script& script) { ++script.pci_id; };  // another card of the same chip
    launch(0);
}

TEST_CASE_METHOD(Cached, "a binary's rebuild is cached for the compiler's variables that it had") {
    const auto load = [&](int builds) {
        scenario(setup, [&](App& app) {
            const Bytes binary = app.native_binary(app.build(build_spirv(module), "", constants));
            CHECK(app.run_kernel(binary, "spilling").registers == 256);
            CHECK(app.workers.compiles == builds);
        });
    };
    load(2);
    load(0);
    SECTION("the compiler's own") { setup.env["IGC_DisableCodeScheduling"] = "1"; }
    SECTION("a debug key") {
        setup.env = merged(setup.env, {{"NEOReadDebugKeys", "1"},
                                       {GENERATE("NEO_SomeNewKey", "SomeNewKey"), "1"}});
    }
    SECTION("a file of debug keys") {
        dir.write("igdrcl.config", "SomeNewKey = 1\n");
        setup.prepare = [&](Script&) { REQUIRE(chdir(dir.path().c_str()) == 0); };
    }
    load(2);
}

TEST_CASE_METHOD(Cached, "a damaged entry is rebuilt and replaced") {
    launch(2);
    for (const std::string& path : list_files(dir / "cache")) {
        std::string content = read_file(path);
        if (!content.empty()) content[content.size() / 2] ^= 1;
        write_file(path, content);
    }
    launch(2);
    launch(0);
}

TEST_CASE_METHOD(Cached,
                 "a cached binary that the driver refuses leaves the original, and a note") {
    launch(2);
    setup.prepare = [](Script& script) {
        script.before_call = [builds = 0](std::string_view call) mutable {
            const bool loads_binary = call == "zeModuleCreate" && ++builds == 2;
            return loads_binary ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY : ZE_RESULT_SUCCESS;
        };
    };
    CHECK(launch(0, 128).notes("rebuild_unused").only().number("error_code") ==
          ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
}

TEST_CASE_METHOD(Cached, "a cache that others can write is not used") {
    launch(2);
    chmod((dir / "cache").c_str(), 0777);
    CHECK(lines(launch(2).err).size() == 1);
}

TEST_CASE_METHOD(Cached, "a cache that is off is neither written nor read") {
    setup.settings = "cache.enabled=false";
    launch(2);
    launch(2);
    CHECK(!exists(dir / "cache"));
}

}  // namespace zeshim::test
