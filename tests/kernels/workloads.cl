// Kernels in the shapes that spill in practice.
#include "pressure.h"

#define UNROLLED _Pragma("unroll")

// Each work-item accumulates a tile of a matrix product.
#define ROWS 12
kernel void gemm_tile(PARAMETERS) {
    size_t id = get_global_id(0) % 1024;
    float4 tile[ROWS][3] = {};
    for (int k = 0; k < rounds; ++k) {
        global const float* a = (global const float*)(in + (k * 1024 + id) * 3);
        global const float4* b = in + 65536 + (k * 1024 + id) * 3;
        UNROLLED for (int row = 0; row < ROWS; ++row) {
            UNROLLED for (int column = 0; column < 3; ++column) {
                tile[row][column] = fma((float4)a[row], b[column], tile[row][column]);
            }
        }
    }
    UNROLLED for (int i = 0; i < ROWS * 3; ++i) out[i * 1024 + id] = tile[i / 3][i % 3];
}

// One query row against a run of keys and values, with a running softmax.
#define HEAD 20
kernel void attention_row(PARAMETERS) {
    size_t id = get_global_id(0) % 1024;
    float4 query[HEAD];
    float4 result[HEAD] = {};
    UNROLLED for (int i = 0; i < HEAD; ++i) query[i] = in[i * 1024 + id];
    float largest = -INFINITY;
    float total = 0;
    for (int key = 0; key < rounds; ++key) {
        global const float4* pair = in + 65536 + key * 2 * HEAD;
        float score = 0;
        UNROLLED for (int i = 0; i < HEAD; ++i) score += dot(query[i], pair[i]);
        float raised = fmax(largest, score);
        float decay = native_exp(largest - raised);
        float weight = native_exp(score - raised);
        UNROLLED for (int i = 0; i < HEAD; ++i) {
            result[i] = result[i] * decay + pair[HEAD + i] * weight;
        }
        total = total * decay + weight;
        largest = raised;
    }
    UNROLLED for (int i = 0; i < HEAD; ++i) out[i * 1024 + id] = result[i] / total;
}

// Explicit steps of a reaction network: every species' concentration and rate is live at once.
#define SPECIES 96
kernel void reaction_rates(PARAMETERS) {
    size_t id = get_global_id(0) % 1024;
    global const float* cells = (global const float*)in;
    float amount[SPECIES];
    UNROLLED for (int i = 0; i < SPECIES; ++i) amount[i] = cells[i * 1024 + id];
    for (int step = 0; step < rounds; ++step) {
        float rate[SPECIES] = {};
        UNROLLED for (int i = 0; i < SPECIES; ++i) {
            int partner = (i * 29 + 7) % SPECIES;
            float flow = cells[i] * amount[i] * amount[partner];
            rate[i] -= flow;
            rate[partner] -= flow;
            rate[(i * 17 + 31) % SPECIES] += flow;
        }
        UNROLLED for (int i = 0; i < SPECIES; ++i) amount[i] = fma(rate[i], 1e-3f, amount[i]);
    }
    UNROLLED for (int i = 0; i < SPECIES; ++i)((global float*)out)[i * 1024 + id] = amount[i];
}

kernel void scale_vector(PARAMETERS) { DO_LITTLE(rounds); }
