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

// Each run of 32 work-items adds up in step, and one barrier joins the runs.
kernel void late_barrier(PARAMETERS) {
    local float part[1024];
    const size_t item = get_local_id(0);
    part[item] = in[item].x;
    for (int step = 1; step < 32; step *= 2) {
        if (item % (2 * step) == 0) part[item] += part[item + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    SPILL(part[0]);
}
