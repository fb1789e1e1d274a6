// An application on the fake driver, scripted by its arguments. It prints which builds ran.

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <sstream>

#include "tests/fake_driver/client.hpp"
#include "tests/fake_driver/spirv_builder.hpp"

namespace zeshim::fake {
namespace {

constexpr const char* usage =
    "usage: zeshim_fake_app [--launches N] [--group ITEMS] [--noise PERCENT] [--exit STATUS]\n"
    "                       NAME[:SPILL_128:SPILL_256[:NS_128:NS_256]]...";

struct Plan {
    std::map<std::string, std::uint64_t> options{
        {"--launches", 10}, {"--group", 64}, {"--noise", 0}, {"--exit", 0}};
    std::vector<std::string> kernels;
};

std::string script_kernel(std::string description, Script& script) {
    std::ranges::replace(description, ':', ' ');
    std::istringstream fields(description);
    std::string name;
    Variant regular;
    Variant large{.registers = 256};
    fields >> name >> regular.spill >> large.spill >> regular.time_ns >> large.time_ns;
    script.kernels[name] = {regular, large};
    return name;
}

Plan read_plan(std::span<char*> arguments, Script& script) {
    Plan plan;
    for (std::size_t i = 1; i < arguments.size(); ++i) {
        const std::string argument = arguments[i];
        if (!argument.starts_with('-')) {
            plan.kernels.push_back(script_kernel(argument, script));
        } else if (plan.options.contains(argument) && ++i < arguments.size()) {
            plan.options[argument] = std::stoull(arguments[i]);
        } else {
            throw std::runtime_error(usage);
        }
    }
    return plan;
}

// Noise between runs is what a tuner must see through, so there is one factor for the process.
double noise_factor(std::uint64_t percent) {
    constexpr double full_scale = UINT16_MAX;
    std::uint16_t random = 0;
    if (getentropy(&random, sizeof random) != 0) throw std::runtime_error("no entropy");
    return 1 + (2 * random / full_scale - 1) * static_cast<double>(percent) / 100;
}

void print_launches(const Record& record) {
    std::map<std::pair<std::string, std::uint32_t>, int> counts;
    for (const Launch& launch : record.launches) ++counts[{launch.kernel, launch.registers}];
    for (const auto& [build, count] : counts) {
        std::printf("%s registers=%u launches=%d\n", build.first.c_str(), build.second, count);
    }
}

int run(std::span<char*> arguments) {
    Driver& driver = load_driver();
    const Plan plan = read_plan(arguments, driver.script);
    driver.script.noise = [factor = noise_factor(plan.options.at("--noise"))](std::uint64_t ns) {
        return static_cast<std::uint64_t>(static_cast<double>(ns) * factor);
    };
    select_drivers(1);
    void* const loader = dlopen("libze_loader.so.1", RTLD_NOW);
    if (loader == nullptr) throw std::runtime_error(dlerror());

    Client client(api_by_symbol(loader));
    ze_module_handle_t module = client.build(spirv_with(plan.kernels));
    for (const std::string& name : plan.kernels) {
        ze_kernel_handle_t kernel = client.kernel(module, name);
        for (std::uint64_t i = 0; i < plan.options.at("--launches"); ++i) {
            client.launch(kernel, plan.options.at("--group"));
        }
    }
    client.finish();
    print_launches(driver.record);
    return static_cast<int>(plan.options.at("--exit"));
}

}  // namespace
}  // namespace zeshim::fake

int main(int argc, char** argv) {
    try {
        return zeshim::fake::run({argv, static_cast<std::size_t>(argc)});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return EXIT_FAILURE;
    }
}
