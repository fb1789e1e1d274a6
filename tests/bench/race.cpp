// How close races come to the best choice, on times from real GPUs: `bench_race`. The clock is the
// fake driver's, so the figures are the same on any machine, and CTest holds them to their bounds.
#include "policies/choice/race.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <sstream>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint32_t launches_in_run = 1000;
// The fake device holds 64 of the rebuild's groups.
constexpr std::uint32_t fitting_groups = 64;
constexpr std::uint32_t filling_groups = 1000;

struct Shape {
    std::uint32_t groups = 0;
    double original_us = 0;
    double rebuilt_us = 0;
};

// A kernel's launches go through its shapes in turn.
using Kernel = std::vector<Shape>;

struct Noise {
    std::string name;
    std::vector<double> factors;  // for each launch, over the median
};

std::vector<Strings> table_in(const std::string& file) {
    std::vector<Strings> rows;
    for (const std::string& line : lines(read_file(source_path("tests/bench/timings/" + file)))) {
        std::istringstream cells(line);
        Strings& row = rows.emplace_back();
        for (std::string cell; std::getline(cells, cell, ',');) row.push_back(cell);
    }
    return rows;
}

std::vector<Kernel> kernels_in(const std::string& file) {
    const std::vector<Strings> rows = table_in(file);
    std::vector<Kernel> kernels;
    for (const Strings& row : std::span(rows).subspan(1)) {
        std::uint32_t groups = std::stoul(row.at(1));
        if (rows[0][1] == "fills_device") groups = groups == 1 ? filling_groups : fitting_groups;
        kernels.push_back({{groups, std::stod(row.at(2)), std::stod(row.at(3))}});
    }
    return kernels;
}

std::vector<Noise> recorded_noises() {
    const std::vector<Strings> rows = table_in("launch-times.csv");
    std::vector<Noise> noises;
    for (std::size_t column = 0; column < rows[0].size(); ++column) {
        Noise& noise = noises.emplace_back(Noise{rows[0][column]});
        for (const Strings& row : std::span(rows).subspan(1))
            noise.factors.push_back(std::stod(row.at(column)));
        std::vector<double> sorted = noise.factors;
        std::ranges::sort(sorted);
        for (double& factor : noise.factors) factor /= sorted[sorted.size() / 2];
    }
    return noises;
}

// Each is the time of all of a kernel's launches, under the same noise.
struct Totals {
    double raced = 0;
    double best = 0;
    double rebuilt = 0;
    double original = 0;
};

// The noise of kernel N starts at its launch N times `stride`, and goes round.
Totals play_kernel(App& app, const Kernel& shapes, const Noise& noise, std::size_t number,
                   std::size_t stride) {
    const std::string name = fmt::format("{}_played{}", noise.name, number);
    ze_kernel_handle_t kernel = app.kernel(app.build(spirv_with({name})), name);
    Totals totals;
    for (std::uint32_t launch = 0; launch < launches_in_run * shapes.size(); ++launch) {
        const Shape& shape = shapes[launch % shapes.size()];
        const double factor = noise.factors[(number * stride + launch) % noise.factors.size()];
        app.script.noise = [&](std::uint64_t is_rebuild) {
            const double microseconds =
                factor * (is_rebuild != 0 ? shape.rebuilt_us : shape.original_us);
            totals.raced += microseconds;
            return static_cast<std::uint64_t>(microseconds * 1000);
        };
        app.group_count = shape.groups;
        app.launch(kernel);
        totals.best += factor * std::min(shape.original_us, shape.rebuilt_us);
        totals.rebuilt += factor * shape.rebuilt_us;
        totals.original += factor * shape.original_us;
    }
    app.finish();
    app.script.noise = nullptr;
    return totals;
}

struct Played {
    std::vector<Totals> kernels;
    Records races;
};

Played play(const std::vector<Kernel>& kernels, const Noise& noise, std::size_t stride = 0) {
    const Setup setup{.settings = "rebuild.select=measure", .prepare = [](Script& script) {
                          script.keep_history = false;
                          script.kernels["*played"] = {{.spill = 4096, .time_ns = 0},
                                                       {.registers = 256, .time_ns = 1}};
                      }};
    const Run run = scenario(setup, [&](App& app) {
        for (std::size_t number = 0; number < kernels.size(); ++number) {
            const Totals sum = play_kernel(app, kernels[number], noise, number, stride);
            app.transcript +=
                fmt::format("{} {} {} {}\n", sum.raced, sum.best, sum.rebuilt, sum.original);
        }
    });
    Played played{.races = run.log.of_type("race")};
    std::istringstream text(run.transcript);
    for (Totals sum; text >> sum.raced >> sum.best >> sum.rebuilt >> sum.original;)
        played.kernels.push_back(sum);
    REQUIRE(played.kernels.size() == kernels.size());
    return played;
}

double mean_over_best(const std::vector<Totals>& kernels, double Totals::*policy) {
    double logarithms = 0;
    for (const Totals& each : kernels) logarithms += std::log(each.*policy / each.best);
    return std::exp(logarithms / static_cast<double>(kernels.size()));
}

double worst_over_original(const std::vector<Totals>& kernels, double Totals::*policy) {
    double worst = 0;
    for (const Totals& each : kernels) worst = std::max(worst, each.*policy / each.original);
    return worst;
}

struct Verdict {
    std::size_t runs = 0;
    bool has_original_won = false;
};

// Each run starts somewhere else in the noise, and hands its times on as the cache would. The
// rebuild takes 100 us.
Verdict verdict_over_runs(const Noise& noise, std::size_t launches, double original_us,
                          std::uint64_t seed) {
    constexpr std::size_t most_runs = 100;
    std::minstd_rand random(seed + 1);
    std::vector<log::RaceTime> times;
    for (std::size_t runs = 1;; ++runs) {
        Race race({.contenders = 2, .static_choice = 1, .min_gain = 0.02}, seed, std::move(times));
        const std::size_t start = random() % (noise.factors.size() - launches);
        for (const double factor : std::span(noise.factors).subspan(start, launches)) {
            const Race::Turn turn = race.next(Race::Launch{}, Race::Contenders().set());
            const double time_ns = 1000 * factor * (turn.contender == 0 ? original_us : 100);
            if (turn.to_time) race.report(*turn.to_time, static_cast<std::uint64_t>(time_ns));
        }
        race.break_off();
        if (race.outcome() != RaceOutcome::unfinished || runs == most_runs)
            return {runs, race.leader() == 0};
        times = race.times();
    }
}

template <class... Values>
void print(fmt::format_string<Values...> format, Values&&... values) {
    std::cout << fmt::format(format, std::forward<Values>(values)...);
}

void print_head() {
    print("{:24}{:^25}{:^25}\n{:24}{:>7}{:>8}{:>8}  {:>7}{:>8}\n", "", "mean over the best",
          "worst over the original", "", "raced", "always", "never", "raced", "always");
}

void print_row(const std::string& title, const std::vector<Totals>& kernels) {
    print("{:24}{:7.3f}{:8.3f}{:8.3f}  {:7.3f}{:8.3f}\n", title,
          mean_over_best(kernels, &Totals::raced), mean_over_best(kernels, &Totals::rebuilt),
          mean_over_best(kernels, &Totals::original), worst_over_original(kernels, &Totals::raced),
          worst_over_original(kernels, &Totals::rebuilt));
}

}  // namespace

TEST_CASE("races come within 2% of the best choice, and slow no kernel by over 5%") {
    print_head();
    for (const std::string gpu : {"h200", "b580"}) {
        for (const Noise& noise : recorded_noises()) {
            const std::vector<Totals> kernels = play(kernels_in(gpu + ".csv"), noise).kernels;
            print_row(fmt::format("{}, {}", gpu, noise.name), kernels);
            CHECK(mean_over_best(kernels, &Totals::raced) <= 1.02);
            CHECK(worst_over_original(kernels, &Totals::raced) <= 1.05);
        }
    }
}

TEST_CASE("ten shapes in one run come within 3% of the best choice for each") {
    Kernel mixed;
    for (const Kernel& each : kernels_in("b580.csv")) mixed.push_back(each.front());
    print_head();
    for (const Noise& noise : recorded_noises()) {
        const std::vector<Totals> kernels = play({mixed}, noise).kernels;
        print_row("b580 mixed, " + noise.name, kernels);
        CHECK(mean_over_best(kernels, &Totals::raced) <= 1.03);
    }
}

TEST_CASE("a build that is 10% faster wins, and an equal one seldom does") {
    constexpr std::size_t cases = 200;
    constexpr std::size_t stride = 7;
    const auto wins = [&](const Noise& noise, double original_us) {
        const std::vector<Kernel> kernels(cases, {{filling_groups, original_us, 100}});
        return play(kernels, noise, stride).races.where("winner", "original").size();
    };
    print("{:24}{:>12}{:>8}   of {} races\n", "the original wins", "10% faster", "equal", cases);
    for (const Noise& noise : recorded_noises()) {
        const std::size_t rightly = wins(noise, 90);
        const std::size_t by_luck = wins(noise, 100);
        print("{:24}{:12}{:8}\n", noise.name, rightly, by_luck);
        CHECK(rightly * 100 >= 95 * cases);
        CHECK(by_luck * 100 <= cases);
    }
}

TEST_CASE("a kernel with few launches gets a right verdict over several runs") {
    constexpr std::size_t cases = 200;
    print("{:24}{:>10}{:>14}{:>12}{:>8}   of {} races\n", "the original wins", "launches",
          "median runs", "25% faster", "equal", cases);
    for (const Noise& noise : recorded_noises()) {
        for (const std::size_t launches : {1, 3, 10}) {
            std::vector<std::size_t> runs;
            std::size_t rightly = 0;
            std::size_t by_luck = 0;
            for (std::size_t seed = 0; seed < cases; ++seed) {
                const Verdict verdict = verdict_over_runs(noise, launches, 75, seed);
                runs.push_back(verdict.runs);
                rightly += verdict.has_original_won;
                by_luck += verdict_over_runs(noise, launches, 100, seed).has_original_won;
            }
            std::ranges::sort(runs);
            print("{:24}{:10}{:14}{:12}{:8}\n", noise.name, launches, runs[cases / 2], rightly,
                  by_luck);
            CHECK(rightly * 100 >= 95 * cases);
            CHECK(by_luck * 100 <= cases);
        }
    }
}

}  // namespace zeshim::test
