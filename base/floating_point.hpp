#pragma once

#include <fpu_control.h>
#include <xmmintrin.h>

namespace zeshim {

// Turns floating-point traps off and rounds to nearest, for as long as the object lives. Using
// <cfenv> would make the library need libm.
class DefaultFloatingPoint {
public:
    DefaultFloatingPoint() noexcept : sse_(_mm_getcsr()) {
        _FPU_GETCW(x87_);
        set(_FPU_DEFAULT, _MM_MASK_MASK);
    }
    DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
    DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;
    ~DefaultFloatingPoint() { set(x87_, sse_); }

private:
    static void set(fpu_control_t x87, unsigned sse) noexcept {
        asm volatile("fnclex");  // a flag that is still up would trap once it is unmasked
        _FPU_SETCW(x87);
        _mm_setcsr(sse);
    }

    fpu_control_t x87_ = 0;
    unsigned sse_;
};

}  // namespace zeshim
