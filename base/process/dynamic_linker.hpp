#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zeshim {

// Replaces this process with `program`, started through another dynamic linker than its own.
// `linker_and_folders` holds that linker and then the folders of its libraries, separated by
// colons. `words` are the program's argv. Throws std::system_error.
[[noreturn]] void execute_through(std::string_view linker_and_folders, const std::string& program,
                                  const std::vector<std::string>& words);

// Whether this process was started as an argument of a dynamic linker.
bool was_started_through_linker();

}  // namespace zeshim
