// launch_probe MODULE KERNEL WORK [LIVE_KERNELS]
//
// WORK is "plain", "by-hand", "with-arguments" or "two-sizes": 1,000 such launches, for callgrind
// to count. Or "threads" or "memory", which print their own figures.
#include <valgrind/callgrind.h>

#include <array>
#include <barrier>
#include <thread>

#include "tests/bench/probe.hpp"
#include "tests/clients/api.hpp"

namespace {

constexpr int batch = 1000;
constexpr ze_group_count_t groups{4, 1, 1};

struct Launcher {
    Launcher(const probe::Gpu& gpu, ze_kernel_handle_t launched) : kernel(launched) {
        const ze_command_list_desc_t list_descriptor{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
        CHECKED(zeCommandListCreate(gpu.context, gpu.device, &list_descriptor, &list));
        const ze_device_mem_alloc_desc_t memory{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
        CHECKED(zeMemAllocDevice(gpu.context, &memory, 1 << 22, 64, gpu.device, &buffer));
        by_hand();
    }

    void plain(
        decltype(&zeCommandListAppendLaunchKernel) append = zeCommandListAppendLaunchKernel) {
        CHECKED(append(list, kernel, &groups, nullptr, 0, nullptr));
    }

    void in_two_sizes() {
        size.groupCountX = size.groupCountX == 4 ? 400 : 4;
        CHECKED(zeCommandListAppendLaunchKernel(list, kernel, &size, nullptr, 0, nullptr));
    }

    void by_hand() {
        CHECKED(zeKernelSetGroupSize(kernel, 64, 1, 1));
        CHECKED(zeKernelSetArgumentValue(kernel, 0, sizeof buffer, &buffer));
        CHECKED(zeKernelSetArgumentValue(kernel, 1, sizeof buffer, &buffer));
        CHECKED(zeKernelSetArgumentValue(kernel, 2, sizeof rounds, &rounds));
        plain();
    }

    void with_arguments() {
        static auto* const append = reinterpret_cast<client::LaunchWithArguments*>(
            dlsym(RTLD_DEFAULT, "zeCommandListAppendLaunchKernelWithArguments"));
        std::array<void*, 3> arguments{&buffer, &buffer, &rounds};
        CHECKED(append(list, kernel, groups, {64, 1, 1}, arguments.data(), nullptr, nullptr, 0,
                       nullptr));
    }

    // The milliseconds of one batch.
    template <typename Launch>
    double repeat(Launch launch) {
        CHECKED(zeCommandListReset(list));
        const double start = probe::milliseconds();
        for (int i = 0; i < batch; ++i) launch();
        return probe::milliseconds() - start;
    }

    ze_kernel_handle_t kernel;
    ze_command_list_handle_t list = nullptr;
    void* buffer = nullptr;
    int rounds = 1;
    ze_group_count_t size = groups;
};

// Spread over the live kernels, so that the count is no single lookup's luck.
void count_instructions(std::vector<Launcher>& launchers, const std::string& work) {
    const bool plain = work == "plain";
    const bool by_hand = work == "by-hand";
    const bool two_sizes = work == "two-sizes";
    const auto launch = [&](Launcher& each) {
        if (plain) return each.plain();
        if (two_sizes) return each.in_two_sizes();
        return by_hand ? each.by_hand() : each.with_arguments();
    };
    for (const bool counted : {false, true}) {
        for (Launcher& each : launchers) {
            CHECKED(zeCommandListReset(each.list));
            launch(each);
            if (counted) CALLGRIND_TOGGLE_COLLECT;
            for (std::size_t i = 0; i < batch / launchers.size(); ++i) launch(each);
            if (counted) CALLGRIND_TOGGLE_COLLECT;
        }
        CALLGRIND_START_INSTRUMENTATION;
    }
}

// The shim's time over the bare loader's, with this many threads doing the same at once.
double time_ratio(std::vector<Launcher>& launchers, int thread_count) {
    const auto bare = BARE(zeCommandListAppendLaunchKernel);
    std::vector<double> ratios;
    std::barrier together(thread_count);
    const auto work = [&](int thread) {
        Launcher& own = launchers[thread];
        for (int round = 0; round < 500; ++round) {
            together.arrive_and_wait();
            const double without = own.repeat([&] { own.plain(bare); });
            together.arrive_and_wait();
            const double with = own.repeat([&] { own.plain(); });
            if (thread == 0) ratios.push_back(with / without);
        }
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(thread_count);
        for (int thread = 0; thread < thread_count; ++thread) threads.emplace_back(work, thread);
    }
    return probe::median(ratios);
}

// Over a million launches. The driver's own share is large, so both ways are measured.
double heap_growth(Launcher& launcher, decltype(&zeCommandListAppendLaunchKernel) append) {
    const double before = probe::heap_bytes();
    for (int i = 0; i < 1000; ++i) launcher.repeat([&] { launcher.plain(append); });
    return probe::heap_bytes() - before;
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const probe::Gpu gpu;
    ze_module_handle_t module = gpu.module(probe::read_file(arguments.at(0)));
    const int live = arguments.size() > 3 ? std::stoi(arguments[3]) : 10;
    std::vector<Launcher> launchers;
    for (int i = 0; i < live; ++i) {
        ze_kernel_handle_t kernel = probe::Gpu::kernel(module, arguments.at(1));
        if (i % (live / 10) == 0) launchers.emplace_back(gpu, kernel);
    }

    const std::string& work = arguments.at(2);
    if (work == "threads") {
        std::printf("%f ", time_ratio(launchers, 1));
        std::printf("%f\n", time_ratio(launchers, 2));
    } else if (work == "memory") {
        const auto bare = BARE(zeCommandListAppendLaunchKernel);
        heap_growth(launchers[0], bare);
        std::printf("%f ", heap_growth(launchers[0], bare));
        std::printf("%f\n", heap_growth(launchers[0], zeCommandListAppendLaunchKernel));
    } else {
        count_instructions(launchers, work);
    }
}
