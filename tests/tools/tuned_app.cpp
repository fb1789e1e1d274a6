// An application on the fake driver, whose kernels each favour another policy.
// Usage: tuned_app NOISE_PERCENT KIND[=NAME]...      Each kernel has a module of its own.
// It launches each twice, or as often as LAUNCHES says. GROUPS_EACH is their size, by default
// enough to fill the device. The kind "crossing" has a launch of 2,048 groups after each.
#include <dlfcn.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "tests/fake_driver/client.hpp"
#include "tests/fake_driver/spirv_builder.hpp"

namespace zeshim::fake {
namespace {

constexpr std::uint64_t microsecond = 1000;

std::vector<Variant> large_build_takes(std::uint64_t microseconds) {
    return {{.spill = 4096, .time_ns = 1000 * microsecond},
            {.registers = 256, .time_ns = microseconds * microsecond}};
}

std::vector<Variant> variants_of(const std::string& kind) {
    if (kind == "helped") return large_build_takes(500);
    if (kind == "slowed") return large_build_takes(1500);
    if (kind == "slightly_helped") return large_build_takes(950);
    if (kind == "indifferent") return large_build_takes(1000);
    if (kind == "crossing") {
        return {{.spill = 4096, .time_ns = 200 * microsecond, .group_time_ns = 1000},
                {.registers = 256, .time_ns = 0, .group_time_ns = 1500}};
    }
    if (kind == "wide") {
        return {{.spill = 8192, .simd = 32, .time_ns = 1000 * microsecond},
                {.registers = 256, .spill = 4096, .simd = 32, .time_ns = 700 * microsecond},
                {.registers = 256, .required_simd = 16, .time_ns = 400 * microsecond}};
    }
    if (kind == "tiled") {
        return {{.spill = 8192, .time_ns = 1000 * microsecond},
                {.registers = 256, .spill = 4096, .time_ns = 1100 * microsecond},
                {.with_local_memory = true, .spill = 1024, .time_ns = 300 * microsecond},
                {.registers = 256, .with_local_memory = true, .time_ns = 600 * microsecond}};
    }
    return {Variant{}};
}

// One factor for a whole run, the same at each repetition of the test.
double noise_factor(double percent) {
    const char* const run = std::getenv("ZESHIM_LOG_DIR");
    std::string_view name = run != nullptr ? run : "";
    name.remove_prefix(name.rfind('/') + 1);
    std::seed_seq seed(name.begin(), name.end());
    constexpr double half_scale = 1U << 31;
    return 1 + (static_cast<double>(std::mt19937(seed)()) / half_scale - 1) * percent / 100;
}

std::uint32_t number_from(const char* variable, std::uint32_t usual) {
    const char* const value = std::getenv(variable);
    return value != nullptr ? std::stoul(value) : usual;
}

void run(const std::vector<std::string>& arguments) {
    Driver& driver = load_driver();
    driver.script.noise = [factor = noise_factor(std::stod(arguments.at(1)))](std::uint64_t ns) {
        return static_cast<std::uint64_t>(static_cast<double>(ns) * factor);
    };
    select_drivers(1);
    Client client(api_by_symbol(dlopen("libze_loader.so.1", RTLD_NOW)));

    const std::uint32_t launches = number_from("LAUNCHES", 2);
    for (const std::string& argument : std::span(arguments).subspan(2)) {
        const std::string kind = argument.substr(0, argument.find('='));
        const std::string name = argument.substr(argument.find('=') + 1);
        driver.script.kernels[name] = variants_of(kind);
        const KernelSpec spec{.name = name, .private_words = kind == "tiled" ? 64U : 0U};
        // The constant keeps the modules of namesakes apart.
        const ConstantSpec constant{.id = static_cast<std::uint32_t>(kind.size())};
        const Bytes code = build_spirv({.kernels = {spec}, .constants = {constant}});
        ze_kernel_handle_t kernel = client.kernel(client.build(code), name);
        for (std::uint32_t i = 0; i < launches; ++i) {
            // Both group sizes make the same number of work-items.
            const std::uint32_t group_items = i % 2 == 0 ? 32 : 64;
            client.group_count = number_from("GROUPS_EACH", 150) * 64 / group_items;
            client.launch(kernel, group_items);
            client.group_count = 2048;
            if (kind == "crossing") client.launch(kernel);
        }
        client.finish();
        const Launch& last = driver.record.launches.back();
        std::printf("%s: %u registers, SIMD%u, %s\n", kind.c_str(), last.registers, last.simd,
                    last.local_bytes > 0 ? "local memory" : "private memory");
    }
}

}  // namespace
}  // namespace zeshim::fake

int main(int argc, char** argv) { zeshim::fake::run({argv, argv + argc}); }
