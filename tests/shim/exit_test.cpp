// A handler for Ctrl-C that calls `exit`. Sanitizers would object to the handler itself.

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tests/shim/allocations.hpp"
#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

constexpr int interrupted = 130;

void exit_on_interrupt() {
    std::signal(SIGINT, [](int) { std::exit(interrupted); });
    // A deadlock ends the scenario with another status.
    alarm(60);
}

bool is_main_thread() { return gettid() == getpid(); }

}  // namespace

TEST_CASE("a signal handler may exit at any allocation of the shim's, and release its kernels") {
    static int allocations_left = 0;
    static App* application = nullptr;
    static ze_kernel_handle_t kept = nullptr;
    bool was_interrupted = true;
    int moment = 1;
    for (; was_interrupted; moment += 2) {
        CAPTURE(moment);
        const TempDir dir;
        scenario({.status = interrupted}, [&](App& app) {
            application = &app;
            ze_module_handle_t module = app.build(mixed_module());
            kept = app.kernel(module, "healthy");
            std::atexit([] { application->ze.kernel_destroy(kept); });
            exit_on_interrupt();
            allocations_left = moment;
            on_shim_allocation([] {
                if (is_main_thread() && --allocations_left == 0) raise(SIGINT);
            });
            ze_kernel_handle_t kernel = app.kernel(module, "spilling");
            app.launch(kernel);
            app.destroy(kernel);
            dir.write("finished", "");
            raise(SIGINT);
        });
        was_interrupted = !exists(dir / "finished");
    }
    CHECK(moment > 40);
}

// The handler may have interrupted malloc itself.
TEST_CASE("an exit from a signal handler allocates nothing, and waits for no search") {
    const Run run = scenario({.status = interrupted}, [](App& app) {
        app.launch(app.mixed_kernel("healthy"));
        app.workers.hold = true;
        app.mixed_kernel();
        exit_on_interrupt();
        on_shim_allocation([] {
            if (is_main_thread()) _exit(EXIT_FAILURE);
        });
        raise(SIGINT);
    });
    CHECK(run.log.launches("healthy").sum("launches") == 1);
    CHECK(run.log.verdict("spilling") == "skipped/not_launched");
    CHECK(run.log.of_type("failure").only().number("exit_code") == interrupted);
}

TEST_CASE("an exit from a signal handler ends even if the log's thread is stuck") {
    scenario({.status = interrupted}, [](App& app) {
        app.launch(app.mixed_kernel("healthy"));
        exit_on_interrupt();
        on_shim_allocation([] { pause(); });
        raise(SIGINT);
    });
}

}  // namespace zeshim::test
