#include "pressure.h"

// An application may overwrite such constants in the native binary that it keeps.
constant float factors[] = {3.0f, 1234.5f, 7.0f, 11.0f, 13.0f, 17.0f, 19.0f, 23.0f};

kernel void looks_up(PARAMETERS) { SPILL(factors[(rounds + get_local_id(0)) % 8]); }

kernel void scales(PARAMETERS) { SPILL(8765.25f); }
