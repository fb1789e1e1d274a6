// One query row against a run of keys and values, with a running softmax. The two tiles take 512
// bytes each, which is more than 256 registers hold at any SIMD width of bmg.
#define HEAD 128
#define UNROLLED _Pragma("unroll")

#ifdef ANY_GROUP
#define GROUPS_OF(items)
#else
#define GROUPS_OF(items) __attribute__((reqd_work_group_size(items, 1, 1)))
#endif

GROUPS_OF(64) kernel void attention(global float* out, global const float* in, int keys) {
    const size_t row = get_global_id(0);
    float query[HEAD];
    float sum[HEAD];
    UNROLLED for (int d = 0; d < HEAD; ++d) {
        query[d] = in[row * HEAD + d];
        sum[d] = 0;
    }
    float largest = -INFINITY;
    float total = 0;
    for (int number = 0; number < keys; ++number) {
        global const float* key = in + 65536 + number * 2 * HEAD;
        global const float* value = key + HEAD;
        float score = 0;
        UNROLLED for (int d = 0; d < HEAD; ++d) score = fma(query[d], key[d], score);
        const float raised = fmax(largest, score);
        const float decay = exp(largest - raised);
        const float weight = exp(score - raised);
        UNROLLED for (int d = 0; d < HEAD; ++d) sum[d] = fma(sum[d], decay, weight * value[d]);
        total = fma(total, decay, weight);
        largest = raised;
    }
    UNROLLED for (int d = 0; d < HEAD; ++d) out[row * HEAD + d] = sum[d] / total;
}

kernel void copy(global float* out, global const float* in, int offset) {
    out[get_global_id(0)] = in[get_global_id(0) + offset];
}
