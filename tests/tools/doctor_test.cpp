// `zeshim doctor` on healthy and on broken machines. inspect_test.cpp has Intel's driver.
#include <sys/stat.h>

#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

struct Patient : User {
    Outcome doctor(const Environment& more = {}, const Arguments& flags = {}) const {
        return zeshim(joined({"doctor"}, flags),
                      merged({{"ZE_ENABLE_ALT_DRIVERS", ZESHIM_FAKE_DRIVER}}, more));
    }
};

}  // namespace

TEST_CASE_METHOD(Patient, "doctor describes a healthy machine, and writes nothing") {
    const Outcome outcome = doctor();
    CHECK(outcome.status == 0);
    CHECK(has_line(outcome, {"Loader", "libze_loader.so"}));
    CHECK(has_line(outcome, {"Device", "bmg", "0xe20b", "driver 1.3.30000"}));
    CHECK(has_line(outcome, {"Large GRF", "works"}));
    CHECK(has_line(outcome, {"Launches", "with arguments"}));
    CHECK(has_line(outcome, {"No problem"}));
    CHECK(list_files(dir.path()).empty());

    const std::string two = std::string(ZESHIM_FAKE_DRIVER) + ',' + ZESHIM_FAKE_DRIVER_TWIN;
    CHECK(has_line(doctor({{"ZE_ENABLE_ALT_DRIVERS", two}}), {"GPUs", "2 in all"}));
}

TEST_CASE_METHOD(Patient, "without a GPU the self-test says so, and claims nothing") {
    const Outcome outcome = doctor({{"ZE_ENABLE_ALT_DRIVERS", dir / "none.so"}}, {"--self-test"});
    CHECK(has_line(outcome, {"Self-test", "not run"}));
    CHECK_FALSE(contains(outcome.out, "correct"));
    CHECK(outcome.status == 1);
}

TEST_CASE_METHOD(Patient, "doctor says where candidates are built") {
    CHECK(has_line(doctor(), {"Builds", "in a worker process", "libzeshim.so"}));
    const Outcome without = doctor({{"ZESHIM_WORKER", "/bin/false"}});
    CHECK(without.status == 1);
    CHECK(has_line(without, {"Builds", "PROBLEM", "no worker can build"}));
}

TEST_CASE_METHOD(Patient, "doctor shows the configuration in force, and the path that it gives") {
    const std::string file = dir.write("a.toml",
                                       "max_group_size = 64\n[[rule]]\nmatch.device = 'bmg'\n"
                                       "launch_fallback.mode = 'off'\n");
    const Outcome outcome = doctor({}, {"--config", file});
    CHECK(has_line(outcome, {"Config", file, "1 rule"}));
    CHECK(has_line(outcome, {"max_group_size = 64", file + ":1"}));
    CHECK(has_line(outcome, {"Launches", "off"}));
}

TEST_CASE_METHOD(Patient, "doctor names each mistake in the set-up, and still examines the GPU") {
    dir.write(".config/zeshim/zeshim.toml", "mdoe = 'observe'");
    make_dirs(dir / "open");
    REQUIRE(::chmod((dir / "open").c_str(), 0777) == 0);
    const Outcome outcome = doctor({{"ZESHIM_DISABLE", "1"},
                                    {"ZESHIM_CACHE_DIR", dir / "open"},
                                    {"ZESHIM_LOG_DIR", dir.write("file", "") + "/logs"}});
    CHECK(outcome.status == 1);
    CHECK(has_line(outcome, {"PROBLEM", "ZESHIM_DISABLE"}));
    CHECK(has_line(outcome, {"Config", "PROBLEM", "did you mean mode?"}));
    CHECK(has_line(outcome, {"Logs", "PROBLEM", "Not a directory"}));
    CHECK(has_line(outcome, {"Cache", "PROBLEM", "not trusted"}));
    CHECK(has_line(outcome, {"Large GRF", "works"}));
    CHECK(has_line(outcome, {"4 problems"}));
}

TEST_CASE_METHOD(Patient, "doctor outlives a missing loader, and a driver that crashes or hangs") {
    const auto finds = [](const Outcome& outcome, const std::vector<std::string>& parts) {
        return has_line(outcome, parts) && has_line(outcome, {"-> "}) && outcome.status == 1;
    };
    dir.write("lib/libze_loader.so.1", "");
    CHECK(finds(doctor({{"LD_LIBRARY_PATH", dir / "lib"}}), {"Loader", "PROBLEM", "cannot load"}));

    dir.write("other/libze_intel_gpu.so.1", "");
    CHECK(finds(zeshim({"doctor"}, {{"LD_LIBRARY_PATH", dir / "other"}}),
                {"Driver", "PROBLEM", "libze_intel_gpu.so.1"}));
    CHECK(finds(doctor({{"ZE_ENABLE_ALT_DRIVERS", dir / "none.so"}}), {"Device", "PROBLEM"}));

    const Environment broken{{"ZE_ENABLE_ALT_DRIVERS", build_path("lib/libbroken_driver.so")}};
    const Outcome crash = doctor(broken);
    CHECK(finds(crash, {"PROBLEM", "signal 6"}));
    CHECK(has_line(crash, {"assertion failed in the broken driver"}));
    CHECK(finds(doctor(merged(broken, {{"BROKEN_DRIVER_HANGS", "1"}}), {"--timeout", "1"}),
                {"PROBLEM", "did not return in time"}));
}

}  // namespace zeshim::test
