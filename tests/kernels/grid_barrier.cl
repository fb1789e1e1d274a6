#include "pressure.h"

// Every group arrives at a counter, and then waits until all have.
kernel void waits(PARAMETERS) {
    SPILL(1.0f);
    global atomic_uint* arrived = (global atomic_uint*)out;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        atomic_fetch_add(arrived, 1);
        while (atomic_load(arrived) < get_num_groups(0)) {
        }
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void retries(PARAMETERS) {
    SPILL(1.0f);
    volatile global uint* total = (volatile global uint*)out;
    uint seen;
    do {
        seen = *total;
    } while (atomic_cmpxchg(total, seen, as_uint(as_float(seen) + sum.x)) != seen);
}
