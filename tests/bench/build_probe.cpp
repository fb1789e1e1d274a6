// build_probe MODULE ROUNDS [baseline|unlaunched]
//
// Builds the module, creates all of its kernels and launches each, in turn without and with the
// shim. It prints medians over the rounds, on the wall clock, in the order of `Figure`.
// With "unlaunched" each round only creates a new module and its kernels, and destroys them.
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "tests/bench/probe.hpp"

namespace {

enum Figure : std::uint8_t {
    bare_ms,
    longest_create_ms,  // of one zeKernelCreate, cold
    added_ms,           // cold, between the end of zeModuleCreate and the first launch
    first_launch,       // these three as multiples of the bare time
    all_launches,
    baseline,  // a second build of the whole module, as Triton makes it
    warm_ms,   // these two are what the shim adds with a warm cache
    heap_bytes,
    figure_count,
};

struct Calls {
    decltype(&zeModuleCreate) create_module;
    decltype(&zeKernelCreate) create_kernel;
    decltype(&zeCommandListAppendLaunchKernel) launch;
    decltype(&zeKernelDestroy) destroy_kernel;
    decltype(&zeModuleDestroy) destroy_module;
};

// From the start of zeModuleCreate.
struct Cost {
    double module_ms = 0;
    double longest_create_ms = 0;
    double first_launch_ms = 0;
    double all_ms = 0;
    double heap_bytes = 0;
};

std::vector<std::string> kernel_names(ze_module_handle_t module) {
    uint32_t count = 0;
    CHECKED(zeModuleGetKernelNames(module, &count, nullptr));
    std::vector<const char*> listed(count);
    CHECKED(zeModuleGetKernelNames(module, &count, listed.data()));
    std::vector<std::string> names(listed.begin(), listed.end());
    std::erase_if(names, [](const std::string& name) { return name.starts_with("Intel_Symbol"); });
    std::ranges::sort(names);
    return names;
}

// So that a search which nothing waits for does not slow the next measurement down.
void let_searches_end() {
    for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
        for (std::string name;
             std::ifstream(thread.path() / "comm") >> name && name == "zeshim-search";) {
            usleep(1000);
        }
    }
}

Cost build(const probe::Gpu& gpu, const Calls& calls, const std::vector<uint8_t>& code,
           const std::string& flags) {
    const ze_command_list_desc_t descriptor{ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC};
    ze_command_list_handle_t list = nullptr;
    CHECKED(zeCommandListCreate(gpu.context, gpu.device, &descriptor, &list));
    const double heap = probe::heap_bytes();
    const auto elapsed = [start = probe::milliseconds(CLOCK_MONOTONIC)] {
        return probe::milliseconds(CLOCK_MONOTONIC) - start;
    };
    ze_module_handle_t module = gpu.module(code, flags, calls.create_module);
    Cost cost{elapsed()};

    std::vector<ze_kernel_handle_t> kernels;
    for (const std::string& name : kernel_names(module)) {
        const double before = elapsed();
        kernels.push_back(probe::Gpu::kernel(module, name, calls.create_kernel));
        cost.longest_create_ms = std::max(cost.longest_create_ms, elapsed() - before);
    }
    for (ze_kernel_handle_t kernel : kernels) {
        const ze_group_count_t groups{1, 1, 1};
        CHECKED(calls.launch(list, kernel, &groups, nullptr, 0, nullptr));
        if (kernel == kernels.front()) cost.first_launch_ms = elapsed();
    }
    cost.all_ms = elapsed();
    let_searches_end();
    cost.heap_bytes = probe::heap_bytes() - heap;

    CHECKED(zeCommandListDestroy(list));
    for (ze_kernel_handle_t kernel : kernels) CHECKED(calls.destroy_kernel(kernel));
    CHECKED(calls.destroy_module(module));
    return cost;
}

void create_and_destroy(const probe::Gpu& gpu, const std::vector<uint8_t>& code, int round) {
    ze_module_handle_t module = gpu.module(code, "-DROUND=" + std::to_string(round));
    for (const std::string& name : kernel_names(module))
        CHECKED(zeKernelDestroy(probe::Gpu::kernel(module, name)));
    CHECKED(zeModuleDestroy(module));
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const probe::Gpu gpu;
    const std::vector<uint8_t> code = probe::read_file(arguments.at(0));
    if (arguments.back() == "unlaunched") {
        for (int round = 0; round < std::stoi(arguments.at(1)); ++round)
            create_and_destroy(gpu, code, round);
        return 0;
    }
    const Calls bare{BARE(zeModuleCreate), BARE(zeKernelCreate),
                     BARE(zeCommandListAppendLaunchKernel), BARE(zeKernelDestroy),
                     BARE(zeModuleDestroy)};
    const Calls shim{zeModuleCreate, zeKernelCreate, zeCommandListAppendLaunchKernel,
                     zeKernelDestroy, zeModuleDestroy};
    const bool with_baseline = arguments.size() > 2;
    build(gpu, bare, code, "");  // loads the compiler

    std::array<std::vector<double>, figure_count> samples;
    for (int round = 0; round < std::stoi(arguments.at(1)); ++round) {
        // A new key for the shim's cache, and a new record for its log.
        const std::string flags = "-DROUND=" + std::to_string(round);
        const Cost without = build(gpu, bare, code, flags);
        const Cost cold = build(gpu, shim, code, flags);
        const Cost warm = build(gpu, shim, code, flags);
        const Cost large =
            with_baseline ? build(gpu, bare, code, flags + " -ze-opt-large-register-file") : Cost{};
        samples[bare_ms].push_back(without.all_ms);
        samples[longest_create_ms].push_back(cold.longest_create_ms);
        samples[added_ms].push_back(cold.first_launch_ms - cold.module_ms -
                                    (without.first_launch_ms - without.module_ms));
        samples[first_launch].push_back(cold.first_launch_ms / without.first_launch_ms);
        samples[all_launches].push_back(cold.all_ms / without.all_ms);
        samples[baseline].push_back(1 + large.all_ms / without.all_ms);
        samples[warm_ms].push_back(warm.all_ms - warm.module_ms -
                                   (without.all_ms - without.module_ms));
        samples[heap_bytes].push_back(warm.heap_bytes - without.heap_bytes);
    }
    for (const std::vector<double>& figure : samples) std::printf("%f ", probe::median(figure));
}
