// `zeshim inspect` and `zeshim doctor` on Intel's driver.
#include <unistd.h>

#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "tests/tools/inspector.hpp"

namespace zeshim::test {
namespace {

void check_same_decision(const Json& inspected, const Json& logged) {
    for (const char* key : {"decision", "reason", "build", "module_hash"}) {
        CHECK(inspected.text(key) == logged.text(key));
    }
    for (const char* key : {"before_spill_bytes", "after_spill_bytes", "after_local_bytes"}) {
        CHECK(inspected.number(key) == logged.number(key));
    }
}

}  // namespace

TEST_CASE_METHOD(Inspector, "inspect decides for each device as the shim does in an application") {
    const std::string module = kernel_file("mixed");
    const Records rows = kernels(StackKind::current, {module, "--device", "PVC,bmg,bmg"});
    CHECK(rows.size() == 4);
    CHECK(list_files(dir.path()).empty());
    CHECK(rows.where("device", "pvc").where("name", "healthy").only().text("decision") ==
          "healthy");

    const Json logged =
        application({"module=" + module, "kernel=spilling", "save=" + dir / "native.bin"})
            .kernel("spilling");
    CHECK(logged.text("decision") == "rebuilt");
    check_same_decision(rows.where("device", "bmg").where("name", "spilling").only(), logged);

    const Records native = kernels(StackKind::current, {"native.bin", "--device", "bmg"});
    CHECK(native.where("name", "spilling").only().text("build") == logged.text("build"));
}

TEST_CASE_METHOD(Inspector, "inspect builds a dump with its own device and constants") {
    const Records log =
        application({"constant=7:1", "module=" + kernel_file("constants"), "kernel=specialised"},
                    "dump.enabled=true");
    const Json logged = log.kernel("specialised");
    const std::string dump = log.where("reason", "dumped").at(0).text("detail");
    CHECK(logged.number("before_spill_bytes") > 0);
    check_same_decision(kernels(StackKind::current, {dump}).only(), logged);
}

TEST_CASE_METHOD(Inspector, "inspect keeps its dumps, whatever a rule for another kernel says") {
    dir.write("a.toml", "dump.enabled = true\n[[rule]]\nmatch.kernel = 'absent'\ndump.dir = 'x'\n");
    kernels(StackKind::current, {kernel_file("mixed"), "--device", "bmg", "--config", "a.toml"});
    CHECK_FALSE(list_files(dir / ".local/state/zeshim/logs/dumps").empty());
}

TEST_CASE_METHOD(Inspector, "inspect shows the move to local memory, under an application's rule") {
    dir.write("a.toml",
              "[[rule]]\nmatch.app = 'solver'\nprivate_to_slm.enabled = "
              "true\nrebuild.min_occupancy = 0\n");
    const Outcome outcome =
        on(StackKind::current, {"inspect", kernel_file("attention"), "--device", "bmg", "--config",
                                "a.toml", "--app", "solver", "--wide"});
    CHECK(has_line(outcome, {"slm: chosen, spill 0"}));
}

TEST_CASE_METHOD(Inspector, "on the old stack, inspect reports the devices that it has") {
    const Outcome outcome = on(StackKind::old, {"inspect", kernel_file("mixed"), "--device",
                                                "bmg,dg2", "--set", "dump.enabled=true"});
    CHECK(outcome.status == 2);
    CHECK(contains(outcome.err, "is too old to simulate this device"));
    CHECK(has_line(outcome, {"2 kernels"}));
    CHECK(has_line(outcome, {"Device dg2"}));
    CHECK(has_line(outcome, {"spilling", "128 -> 256"}));
    CHECK_FALSE(list_files(dir / ".local/state/zeshim/logs/dumps").empty());

    const Records pinned = kernels(StackKind::old, {kernel_file("mixed"), "--device", "dg2",
                                                    "--build-options=-ze-opt-large-register-file"});
    CHECK(pinned.where("name", "spilling").only().number("before_registers") == 256);
}

TEST_CASE_METHOD(Inspector, "inspect says why it cannot use a file") {
    const auto refuses = [&](const std::string& file, const std::string& cause) {
        const Outcome outcome = on(StackKind::old, {"inspect", file, "--device", "dg2"});
        UNSCOPED_INFO(outcome);
        return outcome.status == 2 && contains(outcome.err, cause);
    };
    CHECK(refuses("missing.spv", "missing.spv: No such file"));
    CHECK(refuses(dir.write("k.cl", "kernel void k() { mistake; }"), "mistake"));
    CHECK(refuses("/bin/sh", "no SYCL or OpenMP image"));
    CHECK(refuses(dir.write("empty", ""), "is not SPIR-V"));
    CHECK(refuses(dir.path(), "holds no code"));
    CHECK(refuses(dir.write("a.json", R"({"zeshim_dump": 99})"), "needs a newer zeshim"));
    CHECK(
        refuses(dir.write("cut.spv", read_file(kernel_file("mixed")).substr(0, 2002)), "cut.spv"));
    CHECK(refuses(kernel_file("library"), "no kernel"));
    REQUIRE(::truncate(dir.write("huge.spv", "").c_str(), off_t{1} << 40) == 0);
    CHECK(refuses("huge.spv", "larger than the limit"));
}

TEST_CASE_METHOD(Inspector, "inspect builds a SYCL program as its runtime does on that device") {
    Stack stack = require_stack(StackKind::current);
    stack.library_path.push_back(require_stack_file("sycl/lib"));
    make_dirs(dir / "driver");
    const Environment caches{{"SYCL_CACHE_PERSISTENT", "1"},
                             {"SYCL_CACHE_DIR", dir / "sycl"},
                             {"NEO_CACHE_PERSISTENT", "1"},
                             {"NEO_CACHE_DIR", dir / "driver"},
                             {"ONEAPI_DEVICE_SELECTOR", "level_zero:gpu"},
                             {"SYCL_UR_USE_LEVEL_ZERO_V2", "0"}};
    const std::string program = build_path("bin/sycl_client");
    run_ok(stack.simulate("pvc", {program, "plain"},
                          merged(shim_environment(dir, "large_grf.enabled=false"), caches)));
    const Json logged = read_logs(dir / "logs").kernel("_ZTS8Spilling");
    REQUIRE(logged.number("before_registers") == 256);  // by the automatic mode

    const Arguments flags{"--kernel", "Spilling", "--set", "large_grf.enabled=false"};
    check_same_decision(
        kernels(StackKind::current, joined({program, "--device", "pvc"}, flags)).only(), logged);
    CHECK(kernels(StackKind::current, joined({program, "--device", "bmg"}, flags))
              .only()
              .number("before_registers") == 128);
    for (const char* cache : {"sycl", "driver"}) {
        const Json cached = kernels(StackKind::current, joined({cache}, flags)).only();
        CHECK(cached.text("device") == "pvc");
        CHECK(cached.number("before_spill_bytes") == logged.number("before_spill_bytes"));
    }
}

TEST_CASE_METHOD(Inspector, "inspect finds a kernel in each form that DPC++ writes") {
    const std::string tools = require_stack_file("sycl/bin");
    run_ok({{"ar", "rc", dir / "libsycl.a", build_path("bin/sycl.o")}});
    const Arguments flags{"--device", "bmg", "--kernel", "Healthy"};
    for (const std::string& file :
         {build_path("bin/sycl.o"), dir / "libsycl.a", build_path("bin/sycl_compressed_library"),
          build_path("bin/sycl_archive_client")}) {
        CAPTURE(file);
        const Records rows = kernels(StackKind::current, joined({file}, flags),
                                     {{"PATH", tools + ":/usr/bin:/bin"}});
        CHECK(rows.only().text("pressure") == "low");
    }
    const Outcome without =
        on(StackKind::current, joined({"inspect", build_path("bin/sycl.o")}, flags),
           {{"PATH", "/nowhere"}});
    CHECK(contains(without.err, "needs its compiler on PATH"));

    std::string damaged = read_file(build_path("bin/sycl_compressed_library"));
    damaged.replace(damaged.find("\x28\xb5\x2f\xfd") + 16, 64, 64, '\xff');
    CHECK(contains(
        on(StackKind::current, joined({"inspect", dir.write("damaged.so", damaged)}, flags)).err,
        "a compressed image is damaged"));
}

TEST_CASE_METHOD(Inspector, "inspect takes an OpenMP object, and the image that its link embeds") {
    const std::string tools = require_stack_file("sycl/bin");
    const Environment path{{"PATH", tools + ":" + tools + "/compiler:/usr/bin:/bin"}};
    dir.write("a.cpp",
              "void scale(float* a) {\n#pragma omp target teams distribute parallel for\n"
              "for (int i = 0; i < 999; ++i) a[i] *= 2;\n}\n");
    run_ok({{"/bin/sh", "-ec",
             "icpx -fiopenmp -fopenmp-targets=spir64 -O2 -c a.cpp\n"
             "clang-offload-wrapper -host x86_64-unknown-linux-gnu -kind=openmp -target=spir64 "
             "-compile-opts=-ze-opt-large-register-file -o image.bc \"$0\"\n"
             "clang -shared -fPIC -nostdlib image.bc -o image.so",
             kernel_file("mixed")},
            path,
            dir.path()});
    const Records rows = kernels(StackKind::current, {"a.o", "image.so", "--device", "bmg"}, path);
    CHECK(rows.where("short_name", "scale:2").only().text("decision") == "healthy");
    CHECK(rows.where("name", "spilling").only().number("before_registers") == 256);
}

TEST_CASE_METHOD(Inspector, "inspect goes through a Triton cache, past a file that is damaged") {
    const std::string code = read_file(kernel_file("mixed"));
    for (const char* entry : {"cache/A", "cache/B", "cache/C"}) make_dirs(dir / entry);
    dir.write("cache/A/k.spv", code.substr(0, 2002));
    dir.write("cache/B/k.spv", read_file(kernel_file("compiler_crash")));
    dir.write("cache/C/k.spv", code);
    dir.write("cache/C/k.json",
              "\xef\xbb\xbf{\"build_flags\": \"-cl-intel-256-GRF-per-thread\"}\r\n");
    dir.write("cache/C/k.ttir", "module {}");
    const Outcome outcome =
        on(StackKind::current, {"inspect", "cache", "--device", "bmg", "--format", "json"});
    INFO(outcome);
    CHECK(contains(outcome.err, "skipped cache/A/k.spv"));
    CHECK(contains(outcome.err, "bmg: 2/2 cache/C/k.spv"));
    const Records rows{Json::parse(outcome.out)["kernels"].items()};
    CHECK(rows.where("name", "spilling").only().number("before_registers") == 256);
}

TEST_CASE_METHOD(Inspector, "inspect takes a module with imports, alone or with its library") {
    const auto [stack, device] = GENERATE(
        table<StackKind, std::string>({{StackKind::current, "bmg"}, {StackKind::old, "dg2"}}));
    const Json alone = kernels(stack, {kernel_file("importer"), "--device", device}).only();
    CHECK(alone.text("reason") == "imports");
    CHECK(alone.number("before_loop_spill_accesses") > 0);
    const Json linked =
        kernels(stack, {kernel_file("importer"), kernel_file("library"), "--device", device})
            .only();
    CHECK(linked.text("decision") == "rebuilt");
}

TEST_CASE_METHOD(Inspector, "check knows the kernels of a real program's modules, and its status") {
    const auto check_after = [&](const Arguments& steps) {
        const Command client =
            require_stack(StackKind::current)
                .command(joined({build_path("bin/client_linked"), "module=" + kernel_file("mixed"),
                                 "run=healthy"},
                                steps));
        zeshim(joined({"run", "--simulate", "bmg", "--set", "large_grf.enabled=false", "--"},
                      client.argv));
        return zeshim({"check", "--require-complete"});
    };
    CHECK(check_after({"run=spilling"}).status == 0);
    const Outcome failed = check_after({"kernel=absent"});
    CHECK(failed.status == 1);
    CHECK(has_line(failed, {"FAIL", "The program exited with status 1",
                            "1 kernel of its modules was never seen"}));
}

TEST_CASE_METHOD(Inspector, "doctor tells the stacks' launch paths and large GRF support apart") {
    const Outcome current = on(StackKind::current, {"doctor", "--simulate", "bmg"});
    CHECK(has_line(current, {"Launches", "native"}));
    CHECK(has_line(current, {"Large GRF", "works"}));
    CHECK(has_line(current, {"No problem"}));

    const Outcome old = on(StackKind::old, {"doctor", "--simulate", "tgllp"});
    CHECK(has_line(old, {"Launches", "emulated", "the loader lacks"}));
    CHECK(has_line(old, {"Large GRF", "not on this device"}));

    const Outcome mixed = on(StackKind::new_loader, {"doctor", "--simulate", "pvc"});
    CHECK(has_line(mixed, {"Launches", "emulated", "the driver refuses"}));
    CHECK(has_line(mixed, {"Large GRF", "works"}));
}

TEST_CASE_METHOD(Inspector, "simulated, the self-test builds each cure and claims no result") {
    const Outcome outcome = on(StackKind::current, {"doctor", "--self-test", "--simulate", "pvc"});
    CHECK(has_line(outcome, {"Self-test", "no kernel executed"}));
    CHECK(has_line(outcome, {"large GRF", "grf256", "256"}));
    CHECK(has_line(outcome, {"gathering", "none", "original", "128"}));
    CHECK(has_line(outcome, {"narrow SIMD", "simd16"}));
    CHECK(has_line(outcome, {"local memory", "slm"}));
    CHECK_FALSE((contains(outcome.out, "correct") || contains(outcome.out, "TIME")));
    // The kernel must spill even where the compiler chooses the narrowest width.
    const Outcome narrow = on(StackKind::current, {"doctor", "--self-test", "--simulate", "bmg"});
    CHECK_FALSE(has_line(narrow, {"gathering", "none", " 0"}));
    // Here the compiler chooses more than 128 registers by itself.
    const Outcome own_size = on(StackKind::current, {"doctor", "--self-test", "--simulate", "ptl"});
    CHECK(has_line(own_size, {"none", "original"}));
    CHECK(has_line(own_size, {"narrow SIMD", "not tested"}));
    CHECK(outcome.status == 0);
}

}  // namespace zeshim::test
