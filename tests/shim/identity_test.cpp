// A module whose binary the application has cached.

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

// Runs of one application, which share the shim's cache and its own.
struct CachingApp {
    Run play(const std::string& config, const std::function<void(App&)>& body) const {
        return scenario(
            {.config = config, .profile = profile, .env = {{"ZESHIM_CACHE_DIR", dir / "cache"}}},
            body);
    }

    Run compile(const std::string& config = "") const {
        return play(config, [&](App& app) {
            ze_module_handle_t module = app.build(
                build_spirv({.kernels = {{"spilling"}}, .constants = {{7}}}), "-DA", {{7, 9}});
            app.launch(app.kernel(module, "spilling"));
            dir.write("binary", as_text(app.native_binary(module)));
        });
    }

    // The transcript starts with the launch's registers and flags.
    Run load(const std::string& config = "") const {
        return play(config, [&](App& app) {
            const std::string binary = read_file(dir / "binary");
            ze_module_handle_t module = app.build(as_bytes(binary));
            app.launch(app.kernel(module, "spilling"));
            const Launch& launch = app.record.launches.at(0);
            CHECK(launch.constants == Constants{{7, 9}});
            CHECK(as_text(app.native_binary(module)) == binary);
            app.transcript = fmt::format("{} {}\n", launch.registers, launch.flags);
        });
    }

    void lose_cache() const { run_ok({{"/bin/rm", "-r", dir / "cache"}}); }

    Profile profile = Profile::current;
    TempDir dir;
};

std::string rule_for(const Run& run, const char* hash_field, const std::string& setting) {
    return fmt::format("[[rule]]\nmatch.module = '{}'\n{}\n",
                       run.log.kernel("spilling").text(hash_field), setting);
}

constexpr const char* leave_alone = "large_grf.enabled = false";

}  // namespace

TEST_CASE("a cached binary is still its module, with or without SPIR-V in it") {
    const CachingApp app{GENERATE(Profile::old, Profile::current)};
    const Run first = app.compile();
    const Run second = app.load();
    CHECK(second.transcript.starts_with("256 -DA "));
    for (const char* field : {"module_hash", "kernel_id"}) {
        CHECK(second.log.kernel("spilling").text(field) ==
              first.log.kernel("spilling").text(field));
    }
    CHECK(second.log.kernel("spilling").text("cache") == "hit");
    CHECK(app.load(rule_for(first, "module_hash", leave_alone)).transcript.starts_with("128 "));
    CHECK(app.load(rule_for(second, "binary_hash", leave_alone)).transcript.starts_with("128 "));
}

TEST_CASE("a binary that zeshim does not remember matches by its own hash and by its SPIR-V's") {
    const CachingApp app;
    const Run first = app.compile();
    const std::string as_binary = app.load().log.kernel("spilling").text("binary_hash");
    app.lose_cache();
    const Run later = app.load(rule_for(first, "module_hash", leave_alone));
    CHECK(later.transcript.starts_with("128 "));
    CHECK(later.log.kernel("spilling").text("module_hash") == as_binary);
}

TEST_CASE("a rule's build options reach a module in the runs that load its cached binary") {
    const CachingApp app{Profile::old};
    const std::string rule = rule_for(app.compile(), "module_hash", "build.add_options = ['-DB']");
    app.lose_cache();
    app.compile(rule);
    const Run with_rule = app.load(rule);
    INFO(with_rule.log);
    CHECK(contains(with_rule.transcript, "-DB"));
    const Run without_rule = app.load();
    CHECK(without_rule.transcript.starts_with("256 "));
    CHECK(!contains(without_rule.transcript, "-DB"));
}

TEST_CASE("a binary that was changed after it was handed out is not taken for its module") {
    const CachingApp app{Profile::old};
    app.compile();
    const Run run = app.play("", [&](App& application) {
        const std::string edited = read_file(app.dir / "binary") + '\0';
        CHECK(application.run_kernel(as_bytes(edited), "spilling").registers == 128);
    });
    CHECK(run.log.verdict("spilling") == "skipped/no_spirv");
}

}  // namespace zeshim::test
