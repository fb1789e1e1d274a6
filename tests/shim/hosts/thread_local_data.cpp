// As Fortran's threadprivate arrays give.
#include <array>

[[gnu::used]] thread_local std::array<char, KIBIBYTES << 10> thread_private;
