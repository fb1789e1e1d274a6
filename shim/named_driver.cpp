// `zeshim run --driver` starts its program through the dynamic linker of a driver that has a C
// library of its own. No child inherits that, so a child that is to use the GPU starts itself
// again.
#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/file.hpp"
#include "base/loaded_libraries.hpp"
#include "base/process/dynamic_linker.hpp"
#include "policies/config/environment.hpp"
#include "shim/python_script.hpp"
#include "shim/runtime.hpp"

namespace zeshim {
namespace {

// Other programs stay as they are, since a compiler, for one, finds its files by /proc/self/exe.
bool may_use_gpu() {
    const auto is_runtime = [](const LoadedLibrary& library) {
        const std::string_view name = library.file_name();
        return name.starts_with("libze_loader.") || name.starts_with("libsycl.") ||
               name.starts_with("libomptarget.") || name.starts_with("libur_loader.");
    };
    return is_python(program_invocation_short_name) ||
           std::ranges::any_of(loaded_libraries(), is_runtime);
}

[[gnu::constructor]] void move_to_named_driver(int count, char** words) {
    const char* const linker = secure_getenv(environment::linker_variable);
    if (!linker || was_started_through_linker() || environment::disabled()) return;
    guarded("starting on the named driver", [&] {
        if (may_use_gpu())
            execute_through(linker, real_path("/proc/self/exe"), {words, words + count});
    });
}

}  // namespace
}  // namespace zeshim
