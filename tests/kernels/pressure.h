// Unless it says otherwise, every test kernel takes these parameters, and stays within 4 MiB of
// each buffer for up to 1,024 work-items and 16 rounds.
#define PARAMETERS global float4 *out, global const float4 *in, int rounds

// Keeps `count` float4 values live around a loop, and stores their sum.
#define KEEP_LIVE(count, scale)                                                         \
    size_t id = get_global_id(0) % 1024;                                                \
    float4 live[count];                                                                 \
    _Pragma("unroll") for (int i = 0; i < count; ++i) { live[i] = in[id * count + i]; } \
    _Pragma("nounroll") for (int round = 0; round < rounds; ++round) {                  \
        float4 step = in[round] * (scale);                                              \
        _Pragma("unroll") for (int i = 0; i < count; ++i) {                             \
            live[i] = fma(live[i], step, live[(i + 1) % count]);                        \
        }                                                                               \
    }                                                                                   \
    float4 sum = 0;                                                                     \
    _Pragma("unroll") for (int i = 0; i < count; ++i) { sum += live[i]; }               \
    out[id] = sum

#define SPILL(scale) KEEP_LIVE(40, scale)
#define DO_LITTLE(scale) out[get_global_id(0) % 1024] = in[0] * (scale)
