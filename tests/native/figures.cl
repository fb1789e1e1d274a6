kernel void arrays(global float* data, int n) {
    local float shared[100];
    float own[700];
    for (int i = 0; i < n; ++i) own[i] = data[i];
    shared[get_local_id(0)] = own[n / 2];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = shared[n];
}

#define EIGHT(DO, p) DO(p##0) DO(p##1) DO(p##2) DO(p##3) DO(p##4) DO(p##5) DO(p##6) DO(p##7)
#define ALL(DO) EIGHT(DO, 1) EIGHT(DO, 2) EIGHT(DO, 3) EIGHT(DO, 4) EIGHT(DO, 5)
#define LOAD(i) float4 v##i = mine[i];
#define STEP(i) v##i = carry = v##i * carry + v##i;
#define STORE(i) mine[i] = v##i;

kernel void spills(global float4* data, int n) {
    global float4* const mine = data + get_global_id(0) * 64;
    float4 carry = mine[0];
    ALL(LOAD)
    for (int i = 0; i < n; ++i) {
        ALL(STEP)
    }
    ALL(STORE)
}
