#include "pressure.h"

// An application builds this, puts machine code of its own in place of the assembly, and loads
// that.
__attribute__((noinline)) uint marked(uint word) {
    __asm__ volatile("add (M1,16) %0(0,0)<1> %0(0,0)<1;1,0> 0xcafefade:ud" : "+rw"(word));
    return word;
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void handwritten(PARAMETERS) {
    SPILL(3.0f);
    uint word = id;
    __asm__ volatile("add (M1,16) %0(0,0)<1> %0(0,0)<1;1,0> 0x11223344:ud" : "+rw"(word));
    ((global uint*)out)[4096 + id] = word;
}

__attribute__((intel_reqd_sub_group_size(16))) kernel void spliced(PARAMETERS) {
    SPILL(1.0f);
    ((global uint*)out)[4096 + id] = marked(id);
}

kernel void neighbour(PARAMETERS) { SPILL(2.0f); }
