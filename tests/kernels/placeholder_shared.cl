#define SHARED
#include "placeholder.cl"
