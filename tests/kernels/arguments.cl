#include "pressure.h"

typedef struct {
    char tag;
    long wide;
    short tail;
} Padded;

kernel void all_kinds(global float4* out, global const float4* in, global int* null_buffer,
                      local float* scratch, char c, short s, int rounds, long l, float3 triple,
                      int unused, Padded padded, local int* more_scratch, uchar16 bytes) {
    size_t lane = get_local_id(0) % 64;
    scratch[lane] = c + s + l + triple.x + triple.y + triple.z;
    more_scratch[lane] = padded.tag + padded.wide + padded.tail + bytes.s0 + bytes.sf;
    if (null_buffer) *null_buffer = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    float scale = scratch[63 - lane] + more_scratch[63 - lane];
    SPILL(scale);
}

kernel void sampled(global float4* out, read_only image2d_t image, sampler_t sampler) {
    out[get_global_id(0) % 1024] = read_imagef(image, sampler, (float2)(0.5f, 0.5f));
}
