// These kernels reach their buffers only by 16 bits at a time, and their private arrays by 32. So
// a listing of their machine code shows which is which.
#define BUFFERS volatile global ushort *out, volatile global ushort *in, int rounds

#define WALK_TABLE(size)                                               \
    size_t id = get_global_id(0) % 1024;                               \
    uint table[size];                                                  \
    for (int i = 0; i < (size); ++i) table[i] = in[id + i] * 70000;    \
    uint at = id % (size);                                             \
    _Pragma("nounroll") for (int round = 0; round < rounds; ++round) { \
        at = table[at] % (size);                                       \
        table[at] += round;                                            \
    }                                                                  \
    out[id] = table[at] >> 9

// Most devices keep this one in scratch space, and in registers if they have 256.
kernel void small_table(BUFFERS) { WALK_TABLE(96); }

// This one lies in a global buffer.
kernel void large_table(BUFFERS) { WALK_TABLE(8192); }

// The addresses of its arrays are spilled along with its other values.
kernel void spilled_addresses(BUFFERS) {
    size_t id = get_global_id(0) % 1024;
    uint counts[4096];
    uint sums[8192];
    for (int i = 0; i < 4096; ++i) counts[i] = sums[i] = sums[i + 4096] = in[i] * 70000;
    uint* first = &counts[in[id] % 4096];
    uint* second = &sums[in[id + 1] % 8192];
    float live[260];
    _Pragma("unroll") for (int i = 0; i < 260; ++i) live[i] = in[id + i];
    _Pragma("nounroll") for (int round = 0; round < rounds; ++round) {
        _Pragma("unroll") for (int i = 0; i < 260; ++i) live[i] =
            fma(live[i], live[(i + 7) % 260], live[(i + 1) % 260]);
        sums[as_uint(live[0]) % 8192] += round;
    }
    *first += as_uint(live[1]);
    *second += counts[as_uint(live[2]) % 4096];
    _Pragma("unroll") for (int i = 0; i < 260; ++i) out[id + i] = as_uint(live[i]) >> 9;
    out[id] = sums[rounds % 8192] >> 9;
}
