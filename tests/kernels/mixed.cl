#include "pressure.h"

kernel void spilling(PARAMETERS) { SPILL(1.0f); }

kernel void healthy(PARAMETERS) { DO_LITTLE(rounds); }
