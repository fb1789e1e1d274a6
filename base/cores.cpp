#include "base/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <charconv>

#include "base/file.hpp"
#include "base/stream_plugs.hpp"

namespace zeshim {
namespace {

// From a line such as "0.52 0.73 1.18 3/138 16696", the 3.
int runnable_threads() {
    const Bytes content = read_file("/proc/loadavg", 256);
    const std::string_view line = as_text(content).substr(0, as_text(content).find('/'));
    int threads = 0;
    std::from_chars(line.data() + (line.rfind(' ') + 1), line.data() + line.size(), threads);
    return threads;
}

int online_cores() {
    const StreamPlugs plugs;  // the C library reads this from a file
    return static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
}

}  // namespace

Cores count_cores() {
    const int online = online_cores();
    cpu_set_t allowed;
    const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    try {
        return {is_known ? CPU_COUNT(&allowed) : online, online - runnable_threads()};
    } catch (const std::exception&) {
        return {};
    }
}

}  // namespace zeshim
