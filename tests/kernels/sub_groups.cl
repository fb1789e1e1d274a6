#include "pressure.h"

__attribute__((intel_reqd_sub_group_size(32))) kernel void requires_width(PARAMETERS) {
    SPILL(1.0f);
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void sixteen_wide(PARAMETERS) { SPILL(1.0f); }

__attribute__((noinline)) float width(void) { return get_max_sub_group_size(); }

kernel void observes_width(PARAMETERS) {
    float scale = width();
    SPILL(scale);
}
