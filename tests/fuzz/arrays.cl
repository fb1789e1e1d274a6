typedef struct {
    float2 a;
    short b[3];
} Pair;

__attribute__((noinline)) float pick(const float* values, int i) { return values[i & 15]; }

kernel void tiles(global float* data, local float* shared, Pair pair, int n) {
    float tile[16];
    Pair grid[2][3];
    int table[4] = {1, 2, 3, 5};
    for (int i = 0; i < n; ++i) {
        tile[i & 15] = data[i];
        grid[i & 1][i % 3] = pair;
        table[i & 3] += i;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    shared[get_local_id(0)] = pick(tile, n) + grid[n & 1][n % 3].a.y + table[n & 3];
}

global int counter;

__attribute__((reqd_work_group_size(16, 1, 1))) kernel void lanes(global int* out) {
    out[get_sub_group_local_id()] = counter++;
}
