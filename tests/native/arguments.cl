typedef struct {
    char a;
    int b;
    char c;
} Padded;
typedef struct {
    float4 v;
    char tail;
} Aligned;
typedef struct {
    char a[37];
} Odd;
typedef struct {
    global int* data;
    short count;
} View;

#define EVERY_KIND                                                                               \
    global int *out, local int *shared, constant int *table, char c, short s, long l, float3 f3, \
        Padded padded, Aligned aligned, Odd odd, read_only image2d_t image, sampler_t sampler,   \
        char3 c3, uchar16 u16, View view

kernel void used(EVERY_KIND) {
    const int i = get_global_id(0);
    shared[i] = table[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[i ^ 1] + c + s + l + f3.y + padded.b + aligned.tail + odd.a[36] + c3.x +
             u16.s3 + read_imagef(image, sampler, (float2)(i, 0)).x + view.data[view.count];
}

kernel void unused(EVERY_KIND) {}

kernel void bare() {}
