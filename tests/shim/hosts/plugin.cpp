// A library that is linked to the loader, as a runtime's plugin is.

#include <cstdlib>
#include <string_view>

#include "tests/shim/hosts/workload.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ZESHIM_LINKED(api, name, ...) ze.name = api;
// NOLINTEND(bugprone-macro-parentheses)

// Weak, since the loader that this is linked to may lack it.
extern "C" [[gnu::weak,
             gnu::visibility(
                 "default")]] decltype(zeshim::fake::zeCommandListAppendLaunchKernelWithArguments)
    linked_launch_with_arguments __asm__("zeCommandListAppendLaunchKernelWithArguments");

extern "C" [[gnu::visibility("default")]] void run_plugin() {
    zeshim::fake::Api ze;
    ZESHIM_FAKE_CALLS_1_4(ZESHIM_LINKED)
    ze.launch_with_arguments = linked_launch_with_arguments;
    zeshim::test::run_workload(ze);
}

namespace {

void run_if(std::string_view moment) {
    const char* wanted = std::getenv("PLUGIN_RUNS_IN");
    if (wanted != nullptr && wanted == moment) run_plugin();
}

[[gnu::constructor]] void on_load() { run_if("constructor"); }
[[gnu::destructor]] void on_unload() { run_if("destructor"); }

}  // namespace
