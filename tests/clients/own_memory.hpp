#pragma once

#include <string_view>
#include <vector>

namespace client {

// A simulated device's memory is the process's own. For each copy of `marker` in it, prints a line
// with the bytes around it in hex, from just before the first of `addresses`. These vary between
// runs and are blanked.
void print_memory_around(std::string_view marker, const std::vector<void*>& addresses);

}  // namespace client
