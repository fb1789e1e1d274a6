#include "pressure.h"

// Eight threads for each EU leave each of them 128 registers.
__attribute__((annotate("num-thread-per-eu 8"))) kernel void pinned(PARAMETERS) { SPILL(1.0f); }
