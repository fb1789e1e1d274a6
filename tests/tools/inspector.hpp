#pragma once

#include "tests/support/log.hpp"
#include "tests/support/stacks.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {

struct Inspector : User {
    Outcome on(StackKind kind, const Arguments& arguments, const Environment& more = {}) const {
        const Command plain = command(arguments, merged({{"NEO_CACHE_PERSISTENT", "0"}}, more));
        Command stacked = require_stack(kind).command(plain.argv, plain.env);
        stacked.dir = plain.dir;
        return run(stacked);
    }

    Records kernels(StackKind kind, const Arguments& arguments,
                    const Environment& more = {}) const {
        const Outcome outcome = on(kind, joined({"inspect", "--format", "json"}, arguments), more);
        INFO(outcome);
        REQUIRE(outcome.status == 0);
        return {Json::parse(outcome.out)["kernels"].items()};
    }

    // Runs a real application on a simulated bmg, and returns its log.
    Records application(const Arguments& steps, const std::string& settings = "") const {
        run_ok(require_stack(StackKind::current)
                   .simulate("bmg", joined({build_path("bin/client_linked")}, steps),
                             shim_environment(dir, "rebuild.finish_unlaunched=true\n" + settings)));
        return read_logs(dir / "logs");
    }
};

}  // namespace zeshim::test
