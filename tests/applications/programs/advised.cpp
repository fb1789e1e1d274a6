// One body that spills, launched directly and through a framework. A test puts the advice for the
// first in PROPERTY and ATTRIBUTE.
#include <cstdio>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>

#ifndef ATTRIBUTE
#define ATTRIBUTE
#define PROPERTY
#endif

constexpr int count = 44;
const sycl::nd_range<1> range(1024, 64);

[[gnu::always_inline]] inline void advance(sycl::float4* data, std::size_t id, int rounds) {
    sycl::float4 live[count];
#pragma unroll
    for (int i = 0; i < count; ++i) live[i] = data[id * count + i];
    for (int round = 0; round < rounds; ++round) {
        const sycl::float4 step = data[round];
#pragma unroll
        for (int i = 0; i < count; ++i) live[i] = live[i] * step + live[(i + 1) % count];
    }
#pragma unroll
    for (int i = 0; i < count; ++i) data[id * count + i] = live[i];
}

struct Direct {
    sycl::float4* data;
    int rounds;

    ATTRIBUTE void operator()(sycl::nd_item<1> item) const {
        advance(data, item.get_global_id(0), rounds);
    }
    auto get(sycl::ext::oneapi::experimental::properties_tag) const {
        return sycl::ext::oneapi::experimental::properties{PROPERTY};
    }
};

namespace framework {

template <typename Body>
void for_each(sycl::queue& queue, const Body& body) {
    queue.parallel_for(range, [=](sycl::nd_item<1> item) { body(item.get_global_id(0)); });
}

}  // namespace framework

int main(int rounds, char** arguments) {
    sycl::queue queue;
    auto* data = sycl::malloc_device<sycl::float4>(count * 1024, queue);
    if (arguments[1][0] == 'd') {
        queue.parallel_for(range, Direct{data, rounds});
    } else {
        framework::for_each(queue, [=](std::size_t id) { advance(data, id, rounds + 1); });
    }
    queue.wait();
    std::puts("done");
}
