#include "pressure.h"

global float factor = 2.0f;

kernel void spilling(PARAMETERS) { SPILL(factor); }

// The compiler's per-kernel option matches by substring, and this name holds the other.
kernel void spilling_setup(PARAMETERS) {
    factor = in[0].x;
    DO_LITTLE(factor);
}

__attribute__((reqd_work_group_size(64, 1, 1))) kernel void fixed_group(PARAMETERS) {
    SPILL(factor);
}

kernel void without_state(PARAMETERS) { SPILL(1.0f); }
