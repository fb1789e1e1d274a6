// A SYCL kernel that spills inside a function of a header. It is built with debug information.

#include <sycl/sycl.hpp>

class Ring;

int main(int rounds, char** /*arguments*/) {
    constexpr int count = 44;
    sycl::queue queue;
    auto* data = sycl::malloc_device<sycl::float4>(count * 1024, queue);
    queue.parallel_for<Ring>(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) {
        sycl::float4* own = data + item.get_global_id(0) * count;
        sycl::float4 live[count];
#pragma unroll
        for (int i = 0; i < count; ++i) live[i] = own[i];
        for (int round = 0; round < rounds; ++round) {
            const sycl::float4 step = data[round];
#pragma unroll
            for (int i = 0; i < count; ++i) {
                live[i] = sycl::fma(live[i], step, live[(i + 1) % count]);
            }
        }
#pragma unroll
        for (int i = 0; i < count; ++i) own[i] = live[i];
    });
    queue.wait();
}
