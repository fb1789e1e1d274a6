// build_probe MODULE ROUNDS [baseline]
//
// Builds the module and creates all of its kernels, in turn without and with the shim, and prints
// medians over the rounds: the bare milliseconds; as multiples of those, a cold run and a second
// build of the whole module as Triton makes it; then the milliseconds and heap bytes that the shim
// adds with a warm cache.
#include "tests/bench/probe.hpp"

namespace {

struct Calls {
    decltype(&zeModuleCreate) create_module;
    decltype(&zeKernelCreate) create_kernel;
    decltype(&zeKernelDestroy) destroy_kernel;
    decltype(&zeModuleDestroy) destroy_module;
};

struct Cost {
    double module_ms = 0;
    double kernels_ms = 0;
    double heap_bytes = 0;

    double ms() const { return module_ms + kernels_ms; }
};

Cost build(const probe::Gpu& gpu, const Calls& calls, const std::vector<uint8_t>& code,
           const std::string& flags) {
    const double heap = probe::heap_bytes();
    const double start = probe::milliseconds();
    ze_module_handle_t module = gpu.module(code, flags, calls.create_module);
    const double built = probe::milliseconds();

    uint32_t count = 0;
    CHECKED(zeModuleGetKernelNames(module, &count, nullptr));
    std::vector<const char*> names(count);
    CHECKED(zeModuleGetKernelNames(module, &count, names.data()));
    std::vector<ze_kernel_handle_t> kernels;
    for (const std::string name : names) {
        if (name.starts_with("Intel_Symbol_Table")) continue;
        kernels.push_back(probe::Gpu::kernel(module, name, calls.create_kernel));
    }
    const double end = probe::milliseconds();
    const Cost cost{built - start, end - built, probe::heap_bytes() - heap};

    for (ze_kernel_handle_t kernel : kernels) CHECKED(calls.destroy_kernel(kernel));
    CHECKED(calls.destroy_module(module));
    return cost;
}

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const probe::Gpu gpu;
    const std::vector<uint8_t> code = probe::read_file(arguments.at(0));
    const Calls bare{BARE(zeModuleCreate), BARE(zeKernelCreate), BARE(zeKernelDestroy),
                     BARE(zeModuleDestroy)};
    const Calls shim{zeModuleCreate, zeKernelCreate, zeKernelDestroy, zeModuleDestroy};
    const bool with_baseline = arguments.size() > 2;
    build(gpu, bare, code, "");  // loads the compiler

    std::vector<double> plain, cold, baseline, warm, heap;
    for (int round = 0; round < std::stoi(arguments.at(1)); ++round) {
        // A new key for the shim's cache, and a new record for its log.
        const std::string flags = "-DROUND=" + std::to_string(round);
        const Cost without = build(gpu, bare, code, flags);
        plain.push_back(without.ms());
        cold.push_back(build(gpu, shim, code, flags).ms() / without.ms());
        baseline.push_back(1);
        if (with_baseline) {
            const Cost large = build(gpu, bare, code, flags + " -ze-opt-large-register-file");
            baseline.back() += large.ms() / without.ms();
        }
        const Cost again = build(gpu, shim, code, flags);
        warm.push_back(again.kernels_ms - without.kernels_ms);
        heap.push_back(again.heap_bytes - without.heap_bytes);
    }
    for (const auto& figures : {plain, cold, baseline, warm, heap}) {
        std::printf("%f ", probe::median(figures));
    }
}
