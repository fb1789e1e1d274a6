// An ordinary SYCL program. Its one argument names what it does.

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <sycl/ext/intel/experimental/grf_size_properties.hpp>
#include <sycl/sycl.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

constexpr int live_values = 160;
constexpr sycl::specialization_id<int> heavy(0);
experimental::device_global<float> factor;

inline void spill(float* data, size_t id, int rounds, float scale) {
    float live[live_values];
#pragma unroll
    for (int i = 0; i < live_values; ++i) live[i] = data[i * 1024 + id];
#pragma nounroll
    for (int round = 0; round < rounds; ++round) {
        const float step = data[round] * scale;
#pragma unroll
        for (int i = 0; i < live_values; ++i)
            live[i] = live[i] * step + live[(i + 1) % live_values];
    }
    float sum = 0;
#pragma unroll
    for (float value : live) sum += value;
    data[id] = sum;
}

struct Work {
    float* data;
    int rounds;
};

struct Spilling : Work {
    void operator()(sycl::nd_item<1> item) const { spill(data, item.get_global_id(0), rounds, 1); }
};

struct Healthy : Work {
    void operator()(sycl::nd_item<1> item) const { data[item.get_global_id(0)] = rounds; }
};

struct UsesGlobal : Work {
    void operator()(sycl::nd_item<1> item) const {
        spill(data, item.get_global_id(0), rounds, factor);
    }
};

struct Asserting : Work {
    void operator()(sycl::nd_item<1> item) const {
        spill(data, item.get_global_id(0), rounds, 1);
        assert(data[0] < 1e9F);
    }
};

struct Summing : Work {
    template <typename Reducer>
    void operator()(sycl::id<1> id, Reducer& sum) const {
        spill(data, id, rounds, 1);
        sum += data[id];
    }
};

struct Specialised : Work {
    void operator()(sycl::nd_item<1> item, sycl::kernel_handler handler) const {
        if (handler.get_specialization_constant<heavy>() == 1) {
            spill(data, item.get_global_id(0), rounds, 1);
        }
    }
};

struct Pinned : Spilling {
    auto get(experimental::properties_tag) const {
        return experimental::properties{sycl::ext::intel::experimental::grf_size<128>};
    }
};

int main(int argc, char** argv) try {
    const std::string_view mode = argc > 1 ? argv[1] : "plain";
    sycl::queue queue{sycl::gpu_selector_v, sycl::property::queue::in_order{}};
    const Work work{sycl::malloc_device<float>(live_values * 1024, queue), 8};
    const sycl::nd_range<1> small{1024, 64};
    if (mode == "plain") {
        queue.parallel_for(small, Spilling{work});
        queue.parallel_for(small, Healthy{work});
    } else if (mode == "alternate") {
        for (size_t items : {64, 1024, 64, 1024}) {
            queue.parallel_for(sycl::nd_range<1>{1024, items}, Spilling{work});
        }
    } else if (mode == "profiled") {
        sycl::queue profiled{
            sycl::gpu_selector_v,
            {sycl::property::queue::in_order{}, sycl::property::queue::enable_profiling{}}};
        std::vector<sycl::event> events;
        events.reserve(6);
        for (int i = 0; i < 6; ++i) {
            events.push_back(profiled.parallel_for(small, Spilling{work}));
            queue.parallel_for(small, Spilling{work});
        }
        std::puts("done");
        std::fflush(stdout);
        // No kernel writes its timestamps here, and the driver would wait 5 s for each.
        std::_Exit(0);
    } else if (mode == "device_global") {
        const float two = 2;
        queue.copy(&two, factor).wait();
        for (size_t items : {64, 1024})
            queue.parallel_for(sycl::nd_range<1>{1024, items}, UsesGlobal{work});
    } else if (mode == "assert") {
        queue.parallel_for(small, Spilling{work});
        queue.parallel_for(small, Asserting{work});
    } else if (mode == "by_limit") {  // as PyTorch sizes its groups
        const sycl::kernel_id id = sycl::get_kernel_id<Spilling>();
        const size_t limit =
            sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context(), {id})
                .get_kernel(id)
                .get_info<sycl::info::kernel_device_specific::work_group_size>(queue.get_device());
        queue.parallel_for(sycl::nd_range<1>{1024, limit}, Spilling{work});
    } else if (mode == "reduction") {
        queue.parallel_for(sycl::range(1024), sycl::reduction(work.data, sycl::plus<>()),
                           Summing{work});
    } else if (mode == "constants") {
        for (int value : {0, 1}) {
            queue.submit([&](sycl::handler& handler) {
                handler.set_specialization_constant<heavy>(value);
                handler.parallel_for(small, Specialised{work});
            });
        }
    } else if (mode == "grf_size") {
        queue.parallel_for(small, Pinned{{work}});
    } else {
        return 2;
    }
    queue.wait_and_throw();
    sycl::free(work.data, queue);
    std::puts("done");
} catch (const sycl::exception& error) {
    std::fprintf(stderr, "client: %s\n", error.what());
    return 1;
}
