#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

constexpr const char* always = "launch_fallback.mode=always";

std::string launch_path(const Trial& trial) {
    return trial.log.of_type("launch_path")
        .where("call", "zeCommandListAppendLaunchKernelWithArguments")
        .only()
        .text("path");
}

// The argument bytes that the driver encoded for the one launch of `all_kinds`.
std::string payload(const Trial& trial) {
    const std::vector<std::string> found = trial.lines_starting("payload: ");
    REQUIRE(found.size() == 1);
    return found.front();
}

Arguments all_kinds(const Arguments& steps) {
    return joined(joined({module("arguments"), "kernel=all_kinds"}, steps), {"payloads"});
}

}  // namespace

TEST_CASE("a rule by launch size gives the real driver the build for each size") {
    const bool is_old = GENERATE(false, true);
    Rig rig(is_old ? StackKind::old : StackKind::current, is_old ? "dg2" : "bmg");
    rig.use_wrapper_driver();
    const Trial trial =
        rig.shimmed({module("mixed"), "kernel=spilling", "arguments", "group=64", "count=127",
                     "launch", "count=128", "launch", "count=1", "launch", "execute"},
                    "rebuild.use=grf256, original from 8192");
    const std::vector<Trial::Launch> launches = trial.launches();
    REQUIRE(launches.size() == 3);
    CHECK(launches[0].spill < launches[1].spill);
    CHECK(launches[2].spill == launches[0].spill);
    CHECK(trial.log.launches("spilling").sum("fallback_launches") == 0);
}

TEST_CASE("a 1024-item group runs on the original, however sizes alternate") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("mixed"), "kernel=spilling", "arguments",  "group=1024", "launch",
                          "group=64",      "launch",          "group=1024", "launch",     "launch",
                          "group=512",     "launch",          "execute"};
    REQUIRE(run(rig.bare_command(joined({large_flags}, steps))).status == 1);

    const Trial trial = rig.shimmed(steps, untuned);
    CHECK(trial.registers() == Sizes{128, 256, 128, 128, 256});
    const Records launches = trial.log.launches("spilling");
    CHECK(launches.sum("launches") == 5);
    CHECK(launches.sum("fallback_launches") == 3);
    CHECK(launches.sum("rebuilt_launches") == 2);
}

TEST_CASE("the limit holds on the old driver, which does not check it") {
    Rig rig(StackKind::old, "pvc");
    const Trial trial =
        rig.shimmed({module("sub_groups"), "kernel=sixteen_wide", "arguments", "group=1024",
                     "launch", "group=512", "launch", "group=1024", "launch", "execute"});
    CHECK(trial.log.kernel("sixteen_wide").number("after_max_group_items") == 512);
    CHECK(trial.log.launches("sixteen_wide").sum("fallback_launches") == 2);
    CHECK(trial.log.launches("sixteen_wide").sum("rebuilt_launches") == 1);
}

TEST_CASE("a launch that goes back to the original has all of its arguments") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps = all_kinds({"group=64", "arguments", "group=1024", "launch"});
    const std::string expected = payload(rig.bare(steps));
    const Trial trial = rig.shimmed(steps);
    CHECK(trial.registers().at(0) == 128);
    CHECK(trial.log.verdict("all_kinds") == "rebuilt/spills_less");
    CHECK(payload(trial) == expected);
}

TEST_CASE("a cooperative launch of as many groups as the driver suggests runs on the original") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "pvc");
    CAPTURE(rig.stack.name);
    const Arguments steps{module("mixed"), "kernel=spilling", "arguments", "group=64",
                          "cooperative",   "most-groups",     "launch",    "count=2",
                          "launch",        "most-groups",     "launch"};
    const Trial bare = rig.bare(steps);
    const Trial trial = rig.shimmed(steps);
    CHECK(trial.lines_starting("cooperative") == bare.lines_starting("cooperative"));
    CHECK(trial.log.launches("spilling").sum("fallback_launches") == 2);
    if (kind == StackKind::current) CHECK(trial.registers() == Sizes{128, 256, 128});
}

TEST_CASE("every launch call picks the build that fits") {
    const std::string call = GENERATE("launch-indirect", "launch-multiple", "launch-with-arguments",
                                      "launch-with-parameters");
    CAPTURE(call);
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{
        module("mixed"), "kernel=spilling", "arguments", "group=64", call, "group=1024", call,
        "immediate",     "group=64",        call};
    CHECK(rig.shimmed(steps).registers() == Sizes{256, 128, 256});
    if (!call.starts_with("launch-with")) return;
    CHECK(rig.shimmed(steps, always).registers() == Sizes{256, 128, 256});
}

TEST_CASE("an emulated launch encodes the same bytes as the native one") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps = all_kinds({"items=96", "count=3", "launch-with-arguments"});
    const Trial bare = rig.bare(steps);
    const Trial native = rig.shimmed(steps, "large_grf.enabled=false");
    CHECK(launch_path(native) == "native");
    CHECK(native.out == bare.out);

    const Trial emulated = rig.shimmed(steps, std::string("large_grf.enabled=false\n") + always);
    CHECK(launch_path(emulated) == "emulated");
    CHECK(emulated.log.launches("all_kinds").sum("emulated_launches") == 1);
    CHECK(payload(emulated) == payload(bare));
    CHECK(dispatches(emulated.out).at(0).line == dispatches(bare.out).at(0).line);

    const Trial large = rig.shimmed(steps, always);
    CHECK(large.registers().at(0) == 256);
    CHECK(payload(large) == payload(rig.bare(joined({large_flags}, steps))));
}

TEST_CASE("the emulation takes argument kinds from a native binary") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "dg2");
    CAPTURE(rig.stack.name);
    const std::string binary = rig.dir / "arguments.bin";
    const std::string expected =
        payload(rig.bare({module("arguments"), "save=" + binary, "run=all_kinds", "payloads"}));
    const Trial trial =
        rig.shimmed({"native=" + binary, "kernel=all_kinds", "launch-with-arguments", "payloads",
                     "kernel=sampled", "launch-with-arguments"},
                    std::string("large_grf.enabled=false\n") + always);
    CHECK(payload(trial) == expected);
    CHECK(trial.log.of_type("launches").sum("emulated_launches") == 2);
}

TEST_CASE("a program that dies with an undefined symbol on the old stack runs to its end") {
    Rig rig(StackKind::old, "dg2");
    const Arguments steps =
        joined(all_kinds({"launch-with-arguments"}),
               {"kernel=sampled", "launch-with-arguments", "launch-with-parameters", "execute"});
    const Outcome bare = run(rig.bare_command(steps));
    REQUIRE(bare.status == 127);
    REQUIRE(contains(bare.err, "undefined symbol: zeCommandListAppendLaunchKernelWithArguments"));

    const Trial trial = rig.shimmed(steps);
    CHECK(launch_path(trial) == "emulated");
    CHECK(trial.log.launches("all_kinds").sum("fallback_launches") == 0);
    CHECK(trial.log.launches("all_kinds").sum("rebuilt_launches") > 0);
    CHECK(trial.log.launches("sampled").sum("launches") == 2);
    CHECK(payload(trial) ==
          payload(rig.bare({large_flags, module("arguments"), "run=all_kinds", "payloads"})));
}

TEST_CASE("launch with arguments is there by symbol, table and extension address on any stack") {
    const StackKind kind = GENERATE(StackKind::old, StackKind::new_loader, StackKind::current);
    Rig rig(kind, "dg2");
    rig.client = "client_dlopen";
    rig.env = {{"ZE_ENABLE_LOADER_INTERCEPT", GENERATE("0", "1")}};
    CAPTURE(rig.stack.name, rig.env.begin()->second);
    const Arguments steps{module("mixed"),  "kernel=healthy",        "launch-with-arguments",
                          "from=extension", "launch-with-arguments", "launch-with-parameters"};
    // The old loader's tables end before these calls.
    const Arguments by_table{"from=table", "launch-with-arguments", "launch-with-parameters"};
    const Trial trial = rig.shimmed(kind == StackKind::old ? steps : joined(steps, by_table));
    CHECK(trial.log.launches("healthy").sum("launches") == (kind == StackKind::old ? 3 : 5));
    CHECK(launch_path(trial) == (kind == StackKind::current ? "native" : "emulated"));
}

TEST_CASE("with the fallback off, or observing, the program sees what it saw before") {
    Rig rig(GENERATE(StackKind::old, StackKind::new_loader), "dg2");
    rig.client = "client_dlopen";
    const Arguments steps{module("mixed"), "kernel=healthy", "launch-with-arguments"};
    const Outcome bare = run(rig.bare_command(steps));
    REQUIRE(bare.status == 1);
    for (const char* settings : {"launch_fallback.mode=off", "mode=observe"}) {
        CAPTURE(rig.stack.name, settings);
        const Outcome shimmed = run(rig.shimmed_command(steps, settings));
        CHECK(shimmed.status == 1);
        CHECK(shimmed.err == bare.err);
    }
}

TEST_CASE("a cooperative descriptor sends too many groups to the original, native or emulated") {
    Rig rig(StackKind::current, "bmg");
    const Arguments steps{module("mixed"),         "kernel=spilling", "group=64",
                          "cooperative",           "most-groups",     "launch-with-arguments",
                          "launch-with-parameters"};
    const Trial bare = rig.bare(steps);
    CHECK(rig.shimmed(steps).lines_starting("kernel, ") == bare.lines_starting("kernel, "));
    CHECK(rig.shimmed(steps, always).lines_starting("kernel, ") == bare.lines_starting("kernel, "));
}

TEST_CASE("timing is clean under the validation layer") {
    const StackKind kind = GENERATE(StackKind::current, StackKind::old);
    Rig rig(kind, "dg2");
    CAPTURE(rig.stack.name);
    rig.env = {{"ZE_ENABLE_VALIDATION_LAYER", "1"},
               {"ZE_ENABLE_PARAMETER_VALIDATION", "1"},
               {"ZEL_ENABLE_EVENTS_CHECKER", "1"},
               {"ZEL_ENABLE_BASIC_LEAK_CHECKER", "1"}};
    const Arguments launches{"launch", "event", "launch", "timestamp-event", "launch"};
    Arguments steps =
        joined({module("mixed"), "kernel=spilling", "arguments", "group=32"}, launches);
    steps = joined(steps, {"execute=2", "launch", "execute"});
    // The layer's lifetime check refuses any launch on an immediate list.
    if (GENERATE(true, false)) {
        rig.env["ZE_ENABLE_HANDLE_LIFETIME"] = "1";
    } else {
        steps = joined(joined(steps, {"immediate"}), launches);
    }

    const Trial trial = rig.shimmed(steps, "timing.enabled=true");
    CHECK_FALSE(contains(trial.err, "LEAK"));
    CHECK_FALSE(contains(trial.out + trial.err, "Warning"));
    CHECK(trial.log.of_type("note").where("reason", "timing_failed").empty());
    // The shim's own events show in the leak checker's table.
    if (kind == StackKind::current) CHECK_FALSE(contains(trial.err, "zeEventCreate = 2 "));
}
