// An ordinary kernel that spills, and calls a function of explicit SIMD.
#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;
using Lanes = experimental::simd<float, 16>;

[[intel::device_indirectly_callable]] SYCL_EXTERNAL Lanes __regcall square(Lanes lanes)
    SYCL_ESIMD_FUNCTION {
    const sycl::ext::intel::esimd::simd<float, 16> vector = lanes;
    return vector * vector;
}

struct Invoking {
    float* data;
    int rounds;

    [[sycl::reqd_sub_group_size(16)]] void operator()(sycl::nd_item<1> item) const {
        constexpr int count = 160;
        float* own = data + item.get_global_id(0) * count;
        float live[count];
#pragma unroll
        for (int i = 0; i < count; ++i) live[i] = own[i];
        for (int round = 0; round < rounds; ++round) {
#pragma unroll
            for (int i = 0; i < count; ++i) live[i] = live[i] * data[round] + live[(i + 1) % count];
        }
#pragma unroll
        for (int i = 1; i < count; ++i) own[i] = live[i];
        own[0] = experimental::invoke_simd(item.get_sub_group(), square, live[0]);
    }
};

int main(int rounds, char** /*arguments*/) {
    sycl::queue queue;
    queue
        .parallel_for(sycl::nd_range<1>(256, 64),
                      Invoking{sycl::malloc_device<float>(1 << 16, queue), rounds})
        .wait();
    std::puts("done");
}
