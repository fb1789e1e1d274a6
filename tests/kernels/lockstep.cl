#include "pressure.h"

kernel void volatile_access(PARAMETERS) {
    float scale = *(global const volatile float*)in;
    SPILL(scale);
}

#define EXCHANGE(between)                            \
    local float shared[1024];                        \
    shared[get_local_id(0)] = in[get_local_id(0)].x; \
    between;                                         \
    float scale = shared[get_local_id(0) ^ 1];       \
    SPILL(scale)

kernel void without_barrier(PARAMETERS) { EXCHANGE(); }
kernel void with_barrier(PARAMETERS) { EXCHANGE(barrier(CLK_LOCAL_MEM_FENCE)); }
