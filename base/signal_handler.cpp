#include "base/signal_handler.hpp"

#include <unwind.h>

namespace zeshim {

bool in_signal_handler() noexcept {
    int is_interrupted = 0;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* answer) {
            int* const flag = static_cast<int*>(answer);
            _Unwind_GetIPInfo(frame, flag);
            return *flag != 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
        },
        &is_interrupted);
    return is_interrupted != 0;
}

}  // namespace zeshim
