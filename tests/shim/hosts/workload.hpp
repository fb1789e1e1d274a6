#pragma once

#include <cstdio>

#include "tests/fake_driver/client.hpp"
#include "tests/fake_driver/spirv_builder.hpp"

namespace zeshim::test {

// Launches a spilling kernel with arguments and then plainly, and prints each launch's registers.
inline void run_workload(const fake::Api& ze) {
    fake::Driver& driver = fake::load_driver();
    driver.script.kernels["spilling"] = {{.spill = 4096}, {.registers = 256}};
    driver.record.launches.clear();
    fake::Client client(ze);
    ze_kernel_handle_t kernel =
        client.kernel(client.build(fake::spirv_with({"spilling"})), "spilling");
    // Without the shim, an old loader lacks the call.
    fake::check(!ze.launch_with_arguments
                    ? ze.launch(client.list, kernel, &fake::one_group, nullptr, 0, nullptr)
                    : ze.launch_with_arguments(client.list, kernel, fake::one_group, {64, 1, 1},
                                               nullptr, nullptr, nullptr, 0, nullptr));
    client.launch(kernel, 1024);
    std::printf("%u %u\n", driver.record.launches.at(0).registers,
                driver.record.launches.at(1).registers);
    std::fflush(stdout);
}

}  // namespace zeshim::test
