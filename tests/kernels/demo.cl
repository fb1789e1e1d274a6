// The workloads once more, to be compiled with line tables.
#include "workloads.cl"
