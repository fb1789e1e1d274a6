#include "pressure.h"

// With 128 registers its spill passes the 256 KiB that a hardware thread may have; with 256 not.
__attribute__((intel_reqd_sub_group_size(32))) kernel void huge(PARAMETERS) {
    KEEP_LIVE(530, 1.0f);
}
