#include "tests/shim/scenario.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tests/support/stacks.hpp"

// Over two drivers the loader drops tables of its own whenever a client asks for one.
extern "C" [[gnu::visibility("default")]] const char* __lsan_default_suppressions() {
    return "leak:^zeGet*ProcAddrTable$";
}

extern "C" [[gnu::visibility("default")]] const char* __lsan_default_options() {
    return "print_suppressions=0";
}

namespace {
// 0 in the test runner, 1 in a scenario, and 2 in a child of the scenario.
int fork_depth = 0;
}  // namespace

// A scenario's child lacks its parent's other threads, so what their stacks held seems leaked.
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() {
    return fork_depth > 1 ? 1 : 0;
}

namespace zeshim::test {
namespace {

constexpr unsigned child_timeout_seconds = 240;

// Catch2 reports a child's failures on stdout, which is a file that the parent shows.
class FlushFailures : public Catch::EventListenerBase {
public:
    using EventListenerBase::EventListenerBase;
    void assertionStarting(const Catch::AssertionInfo&) override { std::fflush(stdout); }
};
CATCH_REGISTER_LISTENER(FlushFailures)

void redirect(int descriptor, const std::string& path) {
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(file, descriptor);
    close(file);
}

Api bare_api(void* loader) {
    const auto real_dlsym = reinterpret_cast<decltype(&dlsym)>(
        dlvsym(dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.2.5"));
    return api_by_symbol([&](const char* name) { return real_dlsym(loader, name); });
}

Api api_for(const Setup& setup, void* loader) {
    constexpr std::uint32_t system_minor = 4;
    constexpr std::uint32_t current_minor = 14;
    if (setup.bare) return bare_api(loader);
    if (setup.route == Route::table) {
        return api_by_table(loader, setup.loader == Loader::system ? system_minor : current_minor);
    }
    return api_by_symbol(setup.route == Route::link ? RTLD_DEFAULT : loader);
}

Environment environment_for(const Setup& setup, const TempDir& dir) {
    Environment env = shim_environment(dir, setup.settings);
    if (!setup.config.empty()) env["ZESHIM_CONFIG"] = dir.write("config.toml", setup.config);
    if (setup.bare) env["ZESHIM_DISABLE"] = "1";
    if (setup.loader == Loader::current) env["ZEL_LIBRARY_PATH"] = require_stack_file("loader/lib");
    return merged(env, setup.env);
}

void* start_loader(const Setup& setup, const Environment& env) {
    clearenv();
    for (const auto& [name, value] : env) setenv(name.c_str(), value.c_str(), 1);
    select_drivers(setup.drivers);
    for (int i = 0; i < setup.drivers; ++i) {
        Script& script = load_driver(i).script;
        script.profile = setup.profile;
        if (setup.profile == Profile::old) script.pci_id = 0x56a0;
        script.driver_build += i;
        script.kernels["spilling"] = spills(4096, 0);
        if (setup.prepare) setup.prepare(script);
    }
    const std::string folder =
        setup.loader == Loader::current ? env.at("ZEL_LIBRARY_PATH") + "/" : "";
    void* const loader = dlopen((folder + "libze_loader.so.1").c_str(), RTLD_NOW | RTLD_GLOBAL);
    if (loader == nullptr) throw std::runtime_error(dlerror());
    return loader;
}

std::string play(const Setup& setup, void* loader, const std::function<void(App&)>& body) {
    std::string transcript;
    {
        App app(api_for(setup, loader), loader);
        body(app);
        transcript = app.transcript;
        for (const Launch& launch : app.record.launches) transcript += describe(launch) + "\n";
    }
    for (int i = 0; i < setup.drivers; ++i) {
        CHECK(load_driver(i).record.live_handles == 0);
        for (const std::string& misuse : load_driver(i).record.misuse) FAIL_CHECK(misuse);
    }
    return transcript;
}

std::string dimensions(const Dim3& size) {
    return fmt::format("{}x{}x{}", size[0], size[1], size[2]);
}

}  // namespace

std::vector<Variant> spills(std::uint32_t regular, std::uint32_t large) {
    return {{.spill = regular}, {.registers = 256, .spill = large}};
}

std::vector<Type> mixed_arguments() { return {{Type::buffer}, {Type::local}, {Type::integer, 4}}; }

Bytes mixed_module() {
    return build_spirv({{{"spilling", mixed_arguments()}, {"healthy", mixed_arguments()}}});
}

std::string describe(const Launch& launch) {
    const KernelState& state = launch.state;
    std::string line = fmt::format(
        "{} group={} count={} offset={} cooperative={} indirect={} cache={} hint={}", launch.kernel,
        dimensions(state.group), dimensions(launch.count), dimensions(state.offset),
        launch.cooperative, state.indirect_access, state.cache_config, state.scheduling_hint);
    for (const auto& [id, value] : launch.constants)
        line += fmt::format(" constant{}={}", id, value);
    for (const Bytes& argument : state.arguments) {
        line += " arg=";
        for (const std::uint8_t byte : argument) line += fmt::format("{:02x}", byte);
    }
    return line;
}

App::App(const Api& api, void* loader_library, int driver_index)
    : Client(api, driver_index),
      script(load_driver(driver_index).script),
      record(load_driver(driver_index).record),
      workers(*load_driver(driver_index).workers),
      loader(loader_library) {}

ze_kernel_handle_t App::mixed_kernel(const std::string& name) {
    return kernel(build(mixed_module()), name);
}

Launch App::run_kernel(ByteView code, const std::string& name, const std::string& flags,
                       const Constants& constants) {
    launch(kernel(build(code, flags, constants), name));
    REQUIRE(!record.launches.empty());
    return record.launches.back();
}

Strings App::ran() const {
    Strings builds;
    for (const Launch& one : record.launches)
        builds.push_back(fmt::format("{}/{}", one.kernel, one.registers));
    return builds;
}

std::size_t App::compiles() const {
    return std::ranges::count(record.builds, false, &Build::native) + workers.compiles;
}

void App::finish_searches() const {
    workers.hold = false;
    REQUIRE(eventually([] { return !is_searching(); }));
}

Records Run::notes(std::string_view reason) const {
    return log.of_type("note").where("reason", reason);
}

int in_child(const std::function<void()>& body) {
    constexpr int threw = 70;
    constexpr int first_signal_status = 128;
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        ++fork_depth;
        // Catch2's handlers would report for the whole run.
        for (const int signal : {SIGSEGV, SIGABRT, SIGILL, SIGFPE, SIGTERM, SIGINT}) {
            std::signal(signal, SIG_DFL);
        }
        alarm(child_timeout_seconds);
        try {
            body();
        } catch (const std::exception& error) {
            std::printf("exception: %s\n", error.what());
            std::exit(threw);
        } catch (...) {
            std::exit(threw);
        }
        std::exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) throw std::runtime_error("fork failed");
    return WIFSIGNALED(status) ? first_signal_status + WTERMSIG(status) : WEXITSTATUS(status);
}

Run scenario(const Setup& setup, const std::function<void(App&)>& body) {
    const TempDir dir;
    const Environment env = environment_for(setup, dir);
    dir.write("transcript", "");
    const int status = in_child([&] {
        redirect(STDOUT_FILENO, dir / "out");
        redirect(STDERR_FILENO, dir / "err");
        dir.write("transcript", play(setup, start_loader(setup, env), body));
    });
    Run run{read_logs(dir / "logs"), read_file(dir / "err"), read_file(dir / "transcript")};
    const std::string out = read_file(dir / "out");
    if (status != setup.status || !out.empty()) {
        FAIL((setup.bare ? "without" : "with") << " the shim, status " << status << "\nstdout:\n"
                                               << out << "\nstderr:\n"
                                               << run.err << "\nnotes:\n"
                                               << run.log.of_type("note"));
    }
    SUCCEED();
    return run;
}

Run same_as_bare(Setup setup, const std::function<void(App&)>& body) {
    Run shimmed = scenario(setup, body);
    setup.bare = true;
    const Strings expected = lines(scenario(setup, body).transcript);
    const Strings seen = lines(shimmed.transcript);
    REQUIRE(!expected.empty());
    for (std::size_t i = 0; i < std::min(seen.size(), expected.size()); ++i) {
        if (seen[i] != expected[i])
            FAIL("line " << i << "\nshim: " << seen[i] << "\nbare: " << expected[i]);
    }
    CHECK(seen.size() == expected.size());
    return shimmed;
}

}  // namespace zeshim::test
