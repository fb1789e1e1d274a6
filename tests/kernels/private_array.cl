#include "pressure.h"

// An array too large for scratch space, so that each kernel handle gets memory for it.
kernel void private_array(PARAMETERS) {
    float table[8192];
    for (int i = 0; i < 8192; ++i) table[i] = in[i].x;
    SPILL(table[rounds * get_global_id(0) % 8192]);
}
