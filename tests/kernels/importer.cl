#include "pressure.h"

float library_scale(int rounds);

kernel void importing(PARAMETERS) {
    float scale = library_scale(rounds);
    SPILL(scale);
}
