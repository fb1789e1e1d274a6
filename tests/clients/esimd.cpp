// An explicit-SIMD program whose kernel spills. It stands apart from sycl.cpp, because DPC++ 2025
// cannot run such a kernel in a program that has a device_global.

#include <cstdio>
#include <sycl/ext/intel/esimd.hpp>
#include <sycl/sycl.hpp>

constexpr int rows = 40;
constexpr int width = 64;

struct ExplicitSimd {
    void operator()(sycl::nd_item<1> item) const SYCL_ESIMD_KERNEL {
        float* own = data + item.get_global_id(0) * rows * width;
        sycl::ext::intel::esimd::simd<float, width> live[rows];
#pragma unroll
        for (int i = 0; i < rows; ++i) live[i].copy_from(own + i * width);
        for (int round = 0; round < rounds; ++round) {
#pragma unroll
            for (int i = 0; i < rows; ++i) live[i] += live[(i + 1) % rows] * live[(i + 9) % rows];
        }
#pragma unroll
        for (int i = 0; i < rows; ++i) live[i].copy_to(own + i * width);
    }

    float* data;
    int rounds;
};

int main() {
    constexpr size_t threads = 64;
    sycl::queue queue{sycl::gpu_selector_v, sycl::property::queue::in_order{}};
    const ExplicitSimd kernel{sycl::malloc_device<float>(threads * rows * width, queue), 8};
    for (size_t group : {size_t{4}, threads}) {
        queue.parallel_for(sycl::nd_range<1>{threads, group}, kernel);
    }
    queue.wait_and_throw();
    sycl::free(kernel.data, queue);
    std::puts("done");
}
