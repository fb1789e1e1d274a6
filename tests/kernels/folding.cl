#include "pressure.h"

// The compiler raises floating-point exceptions as it folds these constants.
kernel void folding(PARAMETERS) {
    float floor = rounds > 3 ? log(0.0f) : native_recip(0.0f);
    SPILL(fmin(floor, exp(1000.0f)));
}
