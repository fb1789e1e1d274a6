#include "pressure.h"

// An application builds this, puts machine code of its own in place of the assembly, and loads
// that.
__attribute__((noinline)) uint marked(uint word) {
    __asm__ volatile("add (M1,16) %0(0,0)<1> %0(0,0)<1;1,0> 0x11223344:ud" : "+rw"(word));
    return word;
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void spliced(PARAMETERS) {
    SPILL(1.0f);
    ((global uint*)out)[4096 + id] = marked(id);
}

#ifdef SHARED
// No sibling can share a variable whose address a constant holds.
global float first = 2.0f, second = 3.0f;
global float* constant factors[] = {&first, &second, &second};
#define factor *factors[rounds % 3]
#else
#define factor 2.0f
#endif
kernel void neighbour(PARAMETERS) { SPILL(factor); }
