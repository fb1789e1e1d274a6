#pragma once

#include <string_view>
#include <vector>

namespace client {

// Searches this process's memory, which is also a simulated device's memory. For each copy of
// `marker`, prints a line with the bytes around it in hex, from just before the first of
// `addresses`. The addresses vary between runs, so they are blanked.
void print_memory_around(std::string_view marker, const std::vector<void*>& addresses);

}  // namespace client
