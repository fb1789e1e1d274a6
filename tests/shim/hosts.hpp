#pragma once

#include "tests/support/process.hpp"

namespace zeshim::test {

// What the host programs print for one workload under the shim.
inline constexpr const char* workload_output = "256 128\n";

// Returns an environment that preloads the shim over the fake driver.
inline Environment host_environment(const TempDir& dir, const Environment& more = {}) {
    return merged(merged(shim_environment(dir), {{"ZE_ENABLE_ALT_DRIVERS", ZESHIM_FAKE_DRIVER}}),
                  more);
}

}  // namespace zeshim::test
