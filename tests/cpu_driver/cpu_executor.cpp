// The CPU driver's script, and what a test can ask of it by variable:
//
//   CPU_DRIVER_CHANGEOVER=N  workers are held until a kernel has spilled in N launches
//   CPU_DRIVER_DROPS=1       large builds lose their last value argument
//   CPU_DRIVER_SEED=N        the clock is noisy

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tests/cpu_driver/cpu_driver.hpp"
#include "tests/fake_driver/noisy_clock.hpp"
#include "tests/fake_driver/workers.hpp"

namespace zeshim::fake {
namespace {

unsigned number_in(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? std::stoul(value) : 0;
}

class CpuExecutor final : public Executor {
public:
    // A kernel's class name says which cure it needs.
    void configure(Script& script) override {
        script.keep_history = false;
        script.binaries_name_variables = true;
        script.kernels["*Heavy"] = {{.spill = 4096}, {.registers = 256}};
        script.kernels["*Wide"] = {{.spill = 4096, .simd = 32},
                                   {.registers = 256, .spill = 1024, .simd = 32},
                                   {.registers = 256, .required_simd = 16}};
        script.kernels["*Array"] = {
            {.spill = 4096}, {.registers = 256, .spill = 2048}, {.with_local_memory = true}};
        const auto large_takes = [](std::uint64_t ns) -> std::vector<Variant> {
            return {{.spill = 4096, .group_time_ns = 9000},
                    {.registers = 256, .group_time_ns = ns}};
        };
        script.kernels["*Slowed"] = large_takes(10'000);
        script.kernels["*Unmoved"] = large_takes(9000);
        script.kernels["gathering"] = {{.spill = 1024, .simd = 32, .time_ns = 100'000},
                                       {.registers = 256, .simd = 32, .time_ns = 180'000}};
        script.kernels["computing"] = {{.spill = 4096, .simd = 32, .time_ns = 100'000},
                                       {.registers = 256, .simd = 32, .time_ns = 50'000},
                                       {.required_simd = 16, .time_ns = 80'000},
                                       {.with_local_memory = true, .simd = 32, .time_ns = 150'000}};
        if (const unsigned seed = number_in("CPU_DRIVER_SEED")) script.noise = NoisyClock(seed);
        if (changeover_ != 0 && !is_in_worker()) shared_workers().hold = true;
    }

    void extend_table(std::string_view table, void** slots) override {
        add_runtime_calls(table, slots);
    }

    void run(const Command& launch) override {
        const Code& code = *launch.code;
        std::printf("launched %s %u %u %u\n", code.name.c_str(), code.registers, code.variant.simd,
                    code.variant.spill);
        std::fflush(stdout);
        run_on_cpu(drops_ && code.registers == 256 ? without_last_value(launch) : launch);
        if (code.variant.spill != 0 && ++spilling_launches_[code.name] == changeover_) {
            finish_searches();
            shared_workers().hold = true;
        }
    }

private:
    static Command without_last_value(Command launch) {
        for (std::size_t index = launch.code->arguments.size(); index-- != 0;) {
            if (!launch.code->arguments[index].is_value()) continue;
            launch.state.arguments[index].clear();
            break;
        }
        return launch;
    }

    static void finish_searches() {
        shared_workers().hold = false;
        while (is_searching()) usleep(1000);
    }

    const unsigned changeover_ = number_in("CPU_DRIVER_CHANGEOVER");
    const bool drops_ = number_in("CPU_DRIVER_DROPS") != 0;
    std::map<std::string, unsigned> spilling_launches_;
};

}  // namespace

Executor* executor() {
    static auto* const instance = new CpuExecutor;
    return instance;
}

}  // namespace zeshim::fake
