// OpenMP offload, as its users write it. Each argument names a region to run.
#include <omp.h>

#include <cmath>
#include <complex>
#include <cstdio>
#include <string_view>
#include <utility>

constexpr int items = 4096;

#pragma omp declare target
constexpr std::size_t species = 170;

struct Parameters {
    float rate = 0.5F;
    int steps = 4;
} parameters;

// Keeps every species live around a loop.
template <std::size_t... I>
[[gnu::always_inline]] inline float react(float* cell, float rate, int steps,
                                          std::index_sequence<I...>) {
    float own[species] = {cell[I]...};
    for (int step = 0; step < steps; ++step) {
        ((own[I] = own[I] * own[(I + 3) % species] + rate * own[(I + 7) % species]), ...);
    }
    ((cell[I] = own[I]), ...);
    return own[0];
}

[[gnu::always_inline]] inline float react(float* cells, int cell, float rate, int steps) {
    return react(cells + cell * species, rate, steps, std::make_index_sequence<species>{});
}
#pragma omp end declare target

// Each number gives a region of its own. With -DREGIONS=N the program has N, and runs the last.
template <int Number>
void advance(float* cells, int steps) {
#pragma omp target teams distribute parallel for is_device_ptr(cells)
    for (int i = 0; i < items; ++i) react(cells, i, 0.5F + Number, steps);
}

#ifdef REGIONS
int main(int count, char**) {
    auto* cells = static_cast<float*>(omp_target_alloc(items * species * sizeof(float), 0));
    [&]<int... Numbers>(std::integer_sequence<int, Numbers...>) {
        ((Numbers == REGIONS - count ? advance<Numbers>(cells, count) : void()), ...);
    }
    (std::make_integer_sequence<int, REGIONS>{});
    std::puts("done");
}
#else
void advance_with_variable(float* cells) {
#pragma omp target update to(parameters)
#pragma omp target teams distribute parallel for is_device_ptr(cells)
    for (int i = 0; i < items; ++i) react(cells, i, parameters.rate, parameters.steps);
}

void total(float* cells, int steps) {
    float sum = 0;
#pragma omp target teams distribute parallel for is_device_ptr(cells) reduction(+ : sum)
    for (int i = 0; i < items; ++i) sum += react(cells, i, 0.25F, steps);
}

// For these functions the runtime links its device libraries to the program.
void call_library(float* cells) {
#pragma omp target is_device_ptr(cells)
    cells[0] = std::tgamma(cells[0]) + std::exp(std::complex<float>(cells[1], cells[2])).real();
}

int main(int count, char** arguments) {
    auto* cells = static_cast<float*>(omp_target_alloc(items * species * sizeof(float), 0));
    for (int i = 1; i < count; ++i) {
        const std::string_view region = arguments[i];
        if (region == "loop") advance<0>(cells, count);
        if (region == "variable") advance_with_variable(cells);
        if (region == "reduction") total(cells, count);
        if (region == "library") call_library(cells);
        std::printf("ran %s\n", arguments[i]);
    }
    std::puts("done");
}
#endif
