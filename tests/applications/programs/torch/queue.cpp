// The part of the stand-in for PyTorch that needs SYCL.
#include <sycl/sycl.hpp>

extern "C" {

sycl::queue* current_queue() {
    static auto* const queue =
        new sycl::queue(sycl::gpu_selector_v, sycl::property::queue::in_order{});
    return queue;
}

void* allocate(std::size_t bytes) { return sycl::malloc_device(bytes, *current_queue()); }

void synchronize() { current_queue()->wait(); }

std::uint64_t architecture() {
    using Architecture = sycl::ext::oneapi::experimental::info::device::architecture;
    return static_cast<std::uint64_t>(current_queue()->get_device().get_info<Architecture>());
}
}
