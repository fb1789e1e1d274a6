#pragma once

#include <functional>

namespace zeshim {

// Runs the work on this thread, but as a compiler needs it: on a large stack and with the default
// floating-point state. Signals wait meanwhile, so that none of the application's handlers runs on
// that stack. Throws what the work threw, or std::system_error.
void run_on_large_stack(const std::function<void()>& work);

}  // namespace zeshim
