// `zeshim inspect` and `zeshim doctor` on Intel's driver.
#include <unistd.h>

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

struct Inspector : User {
    Outcome on(StackKind kind, const Arguments& arguments) const {
        const Command plain = command(arguments, {{"NEO_CACHE_PERSISTENT", "0"}});
        Command stacked = require_stack(kind).command(plain.argv, plain.env);
        stacked.dir = plain.dir;
        return run(stacked);
    }

    Records kernels(StackKind kind, const Arguments& arguments) const {
        const Outcome outcome = on(kind, joined({"inspect", "--format", "json"}, arguments));
        INFO(outcome);
        REQUIRE(outcome.status == 0);
        return {Json::parse(outcome.out)["kernels"].items()};
    }

    // The log of a real application on a simulated bmg.
    Records application(const Arguments& steps, const std::string& settings = "") const {
        run_ok(require_stack(StackKind::current)
                   .simulate("bmg", joined({build_path("bin/client_linked")}, steps),
                             shim_environment(dir, settings)));
        return read_logs(dir / "logs");
    }
};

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
    CHECK(refuses(dir.write("k.cl", "kernel void k() {}"), "ocloc"));
    CHECK(refuses(dir.write("empty", ""), "is not SPIR-V"));
    CHECK(refuses(dir.path(), "manifest.json"));
    CHECK(refuses(dir.write("a.json", R"({"zeshim_dump": 99})"), "needs a newer zeshim"));
    CHECK(
        refuses(dir.write("cut.spv", read_file(kernel_file("mixed")).substr(0, 2002)), "cut.spv"));
    CHECK(refuses(kernel_file("library"), "no kernel"));
    CHECK(refuses(kernel_file("importer"), "imports symbols"));
    REQUIRE(::truncate(dir.write("huge.spv", "").c_str(), off_t{1} << 40) == 0);
    CHECK(refuses("huge.spv", "larger than the limit"));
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

}  // namespace zeshim::test
