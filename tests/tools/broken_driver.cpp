// A driver that crashes while it is being loaded or, if BROKEN_DRIVER_HANGS is set, never returns.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

[[gnu::constructor]] void break_down() {
    while (std::getenv("BROKEN_DRIVER_HANGS") != nullptr) pause();
    std::fputs("assertion failed in the broken driver\n", stderr);
    std::abort();
}

}  // namespace
