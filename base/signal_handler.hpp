#pragma once

namespace zeshim {

// Whether a signal handler is among this thread's callers. The code that the handler interrupted
// may hold any lock of the C library's. This call itself allocates nothing.
bool in_signal_handler() noexcept;

}  // namespace zeshim
