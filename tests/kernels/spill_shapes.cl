#include "pressure.h"

// It spills on every family, beside a private array that lies in scratch space too.
kernel void beside_array(PARAMETERS) {
    float table[256];
    for (int i = 0; i < 256; ++i) table[i] = in[i].x * get_global_id(0);
    KEEP_LIVE(66, table[(round + id) % 256]);
}

__attribute__((noinline)) void callee(PARAMETERS) { KEEP_LIVE(66, 3.0f); }

kernel void calls_in_loop(PARAMETERS) {
    _Pragma("nounroll") for (int i = 0; i < rounds; ++i) callee(out + i, in, rounds);
}
