#include "pressure.h"

__attribute__((overloadable)) int __spirv_SpecConstant(int id, int default_value);

// Spills only when constant 7 is 1, and holds local memory only then: a rebuild that lost the
// constant would show no local memory.
kernel void specialised(PARAMETERS) {
    local float shared[256];
    if (__spirv_SpecConstant(7, 0) == 1) {
        shared[get_local_id(0) % 256] = in[get_local_id(0)].x;
        barrier(CLK_LOCAL_MEM_FENCE);
        float scale = shared[rounds];
        SPILL(scale);
    } else {
        DO_LITTLE(rounds);
    }
}
