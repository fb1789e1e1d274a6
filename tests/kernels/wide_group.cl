#include "pressure.h"

__attribute__((reqd_work_group_size(1024, 1, 1), intel_reqd_sub_group_size(16))) kernel void
wide_group(PARAMETERS) {
    SPILL(1.0f);
}
