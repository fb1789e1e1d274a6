#include "pressure.h"

int leaves(global const float4* tree, int node) {
    return tree[node].x > 0 ? leaves(tree, 2 * node + 1) * 3 + leaves(tree, 2 * node + 2) : 1;
}

kernel void only_recurses(PARAMETERS) { DO_LITTLE(leaves(in, get_global_id(0) % 1024)); }

kernel void recurses_and_spills(PARAMETERS) {
    SPILL(1.0f);
    out[id].x += leaves(in, id);
}
