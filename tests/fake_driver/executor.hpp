#pragma once

#include "tests/fake_driver/commands.hpp"

namespace zeshim::fake {

// What turns the fake driver into one that runs its kernels, as tests/cpu_driver does.
class Executor {
public:
    virtual ~Executor() = default;

    virtual void configure(Script& script) = 0;
    // Adds the calls that the fake driver lacks.
    virtual void extend_table(std::string_view table, void** slots) = 0;
    virtual void run(const Command& launch) = 0;
};

// Null in the plain fake driver.
Executor* executor();

// Runs a call of the executor's as one of the driver's own.
ze_result_t enter_driver(std::string_view call, const std::function<ze_result_t()>& body);

}  // namespace zeshim::fake
