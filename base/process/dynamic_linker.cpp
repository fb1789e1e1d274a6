#include "base/process/dynamic_linker.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <cstdlib>

#include "base/file.hpp"
#include "base/process/hidden_process.hpp"

namespace zeshim {

void execute_through(std::string_view linker_and_folders, const std::string& program,
                     const std::vector<std::string>& words) {
    const std::size_t colon = linker_and_folders.find(':');
    const std::string linker(linker_and_folders.substr(0, colon));
    std::string folders(linker_and_folders.substr(colon + 1));
    // The option takes the place of this variable.
    const char* const users = ::secure_getenv("LD_LIBRARY_PATH");
    if (users != nullptr && *users != '\0') folders.append(":").append(users);

    std::vector<std::string> all{linker,    "--library-path", folders,
                                 "--argv0", words.at(0),      program};
    all.insert(all.end(), words.begin() + 1, words.end());
    ::execv(linker.c_str(), pointers_to(all).data());
    throw_errno("run", linker);
}

// The kernel then knows of no interpreter.
bool was_started_through_linker() { return ::getauxval(AT_BASE) == 0; }

}  // namespace zeshim
