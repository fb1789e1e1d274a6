#pragma once

#include "tests/fake_driver/commands.hpp"

namespace zeshim::fake {

// An executor makes the fake driver really run its kernels, as tests/cpu_driver does.
class Executor {
public:
    virtual ~Executor() = default;

    virtual void configure(Script& script) = 0;
    // Adds the calls that the fake driver lacks.
    virtual void extend_table(std::string_view table, void** slots) = 0;
    virtual void run(const Command& launch) = 0;
};

// Returns null in the plain fake driver.
Executor* executor();

// Runs a call that the executor added as if it were one of the driver's own.
ze_result_t enter_driver(std::string_view call, const std::function<ze_result_t()>& body);

}  // namespace zeshim::fake
