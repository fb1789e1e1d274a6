#pragma once

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {

// A user of Debian 12, whose own driver is too old, after scripts/setup has unpacked a current one.
struct LoginNode : User {
    LoginNode() { require_stack(StackKind::old); }

    Outcome with_setup(const Arguments& arguments, const Environment& more = {}) const {
        Outcome outcome = zeshim(arguments, merged(env, more));
        UNSCOPED_INFO(outcome);
        return outcome;
    }

    // Like `with_setup`, for a command that must succeed.
    Outcome ok(const Arguments& arguments, const Environment& more = {}) const {
        return run_ok(command(arguments, merged(env, more)));
    }

    // Returns the log of `zeshim run` on a simulated device.
    Records simulate(const std::string& device, const Arguments& rest,
                     const Environment& more = {}) {
        const std::string logs = dir / ("logs" + std::to_string(++runs));
        last = ok(joined({"run", "--simulate", device, "--log-dir", logs}, rest), more);
        return read_logs(logs);
    }

    std::string stack = require_stack_file("current");
    Environment env{{"ZESHIM_STACKS", stack.substr(0, stack.rfind('/'))},
                    {"NEO_CACHE_PERSISTENT", "0"}};
    Outcome last;
    int runs = 0;
};

inline std::string sycl_program(const std::string& name = "sycl_client") {
    require_stack_file("sycl/bin/icpx");
    return build_path("bin/" + name);
}

inline Environment on_runtime(const std::string& stack) {
    return {{"LD_LIBRARY_PATH", require_stack_file(stack + "/lib")}};
}

// Returns a command line that builds tests/kernels/mixed.cl, and launches its spilling kernel.
inline Arguments spilling_program() {
    return {build_path("bin/client_linked"), "module=" + kernel_file("mixed"), "run=spilling"};
}

}  // namespace zeshim::test
