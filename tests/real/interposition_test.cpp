#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

// Only the current driver prints its dispatches.
void check_main_job(Rig& rig, const Arguments& options = {}) {
    const Trial trial =
        rig.shimmed(joined(options, {module("mixed"), "run=spilling", "run=healthy", "execute"}));
    CHECK(trial.log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(trial.log.of_type("note").empty());
    CHECK(trial.log.launches("spilling").sum("rebuilt_launches") == 1);
    CHECK(trial.log.launches("spilling").sum("launches") == 1);
    CHECK(trial.log.launches("healthy").sum("launches") == 1);
    if (rig.stack.name == "current") CHECK(trial.registers() == Sizes{256, 128});
}

void check_every_route(Rig& rig, const Arguments& options = {}) {
    for (const char* client : {"client_linked", "client_dlopen", "client_plugin"}) {
        CAPTURE(rig.stack.name, client);
        rig.client = client;
        check_main_job(rig, options);
        INFO("through the DDI tables");
        check_main_job(rig, joined(options, {"--tables"}));
    }
}

StackKind any_stack() {
    return GENERATE(StackKind::current, StackKind::old, StackKind::new_loader);
}

}  // namespace

TEST_CASE("linked, dlopen and plugin clients are caught, by symbol and by DDI table") {
    Rig rig(any_stack(), "dg2");
    check_every_route(rig);
}

TEST_CASE("the loader's intercept mode changes nothing") {
    Rig rig(any_stack(), "dg2");
    rig.env = {{"ZE_ENABLE_LOADER_INTERCEPT", "1"}};
    check_main_job(rig);
    rig.client = "client_dlopen";
    check_main_job(rig, {"--tables"});
}

TEST_CASE("the second of two drivers is served") {
    const StackKind kind = any_stack();
    Rig rig(kind, "dg2");
    const std::string driver = (kind == StackKind::current ? rig.stack.library_path.front()
                                                           : "/usr/lib/x86_64-linux-gnu") +
                               "/libze_intel_gpu.so.1";
    const std::string copy = rig.dir.write("libze_second.so", read_file(driver));
    rig.env = {{"ZE_ENABLE_ALT_DRIVERS", driver + "," + copy}};
    CAPTURE(rig.stack.name);
    check_main_job(rig, {"--driver=1"});
    rig.client = "client_dlopen";
    check_main_job(rig, {"--driver=1", "--tables"});
}

TEST_CASE("the validation and tracing layers may be on") {
    Rig rig(any_stack(), "dg2");
    rig.env = {{"ZE_ENABLE_VALIDATION_LAYER", "1"},
               {"ZE_ENABLE_PARAMETER_VALIDATION", "1"},
               {"ZE_ENABLE_HANDLE_LIFETIME", "1"},
               {"ZE_ENABLE_TRACING_LAYER", "1"}};
    CAPTURE(rig.stack.name);
    check_main_job(rig);
    rig.client = "client_dlopen";
    check_main_job(rig, {"--tables"});
}

TEST_CASE("ZESHIM_DISABLE leaves the program as it was") {
    Rig rig(StackKind::current, "bmg");
    rig.env = {{"ZESHIM_DISABLE", "1"}};
    const Trial trial = rig.shimmed({module("mixed"), "run=spilling"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.empty());
}

TEST_CASE("a bad configuration costs one message, and the program runs untouched") {
    Rig rig(StackKind::current, "bmg");
    rig.env = {{"ZESHIM_CONFIG", rig.dir.write("bad.toml", "[large_grf]\nenabeld = true\n")}};
    const Trial trial = rig.trial(run_ok(rig.shimmed_command({module("mixed"), "run=spilling"})));
    INFO(trial);
    CHECK(trial.registers() == Sizes{128});
    CHECK(contains(trial.err, "bad.toml:2"));
    CHECK(contains(trial.err, "enabled"));
    CHECK(trial.err.find("zeshim:") == trial.err.rfind("zeshim:"));
}

TEST_CASE("Python's ctypes is caught") {
    const Rig rig(StackKind::old, "dg2");
    const Command command =
        rig.stack.simulate(rig.device,
                           {require_tool("python3"), "-c",
                            "import ctypes; print(ctypes.CDLL('libze_loader.so.1').zeInit(0))"},
                           shim_environment(rig.dir));
    CHECK(run_ok(command).out == "0\n");
    CHECK(read_logs(rig.dir / "logs").of_type("process").only().text("app").starts_with("python"));
}
