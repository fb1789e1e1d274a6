// What a prepared cache costs a first run, and how a lookup grows with the cache.
#include "base/shared_cache.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <cstdio>
#include <list>

#include "base/publishing.hpp"
#include "tests/bench/stopwatch.hpp"
#include "tests/sharing/login_node.hpp"

namespace zeshim::test {
namespace {

double middle(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

double seconds_of_ranks(const Command& command, int ranks) {
    return seconds_of([&] {
        std::list<Process> processes;
        for (int rank = 0; rank < ranks; ++rank) processes.emplace_back(command);
        for (Process& process : processes) REQUIRE(process.wait().status == 0);
    });
}

// The driver's cache is off, and the user's own is empty each time. The two sides take turns.
TEST_CASE("first-run") {
    const LoginNode node;
    node.ok({"prepare", kernel_file("demo"), "--device", "bmg", "--cache", "site"});
    const Command bare =
        require_stack(StackKind::current)
            .simulate("bmg", {build_path("bin/client_linked"), "module=" + kernel_file("demo"),
                              "run=gemm_tile", "run=attention_row", "run=reaction_rates",
                              "run=scale_vector", "execute"});
    const Environment prepared{{"ZESHIM_SET", "cache.shared=" + node.dir / "site"}};
    const Environment preset{{"ZESHIM_CONFIG", source_path("conf/hpc-site.toml")}};
    for (const auto& [settings, ranks, rounds] :
         {std::tuple(&prepared, 1, 41), std::tuple(&prepared, 32, 9), std::tuple(&preset, 1, 21)}) {
        const bool is_prepared = settings == &prepared;
        std::vector<double> ratios;
        std::vector<double> bare_seconds;
        for (int round = 0; round < rounds; ++round) {
            const TempDir home;
            Command shimmed = bare;
            shimmed.env = merged(merged(shim_environment(home), *settings), bare.env);
            if (round % 2 == 0) bare_seconds.push_back(seconds_of_ranks(bare, ranks));
            const double seconds = seconds_of_ranks(shimmed, ranks);
            if (round % 2 != 0) bare_seconds.push_back(seconds_of_ranks(bare, ranks));
            ratios.push_back(seconds / bare_seconds.back());
            REQUIRE(std::ssize(read_logs(home / "logs")
                                   .of_type("kernel")
                                   .where("cache", is_prepared ? "hit" : "miss")) == 3 * ranks);
        }
        std::printf("%s, %d ranks: %.3f times bare, which takes %.2f s\n",
                    is_prepared ? "prepared" : "site preset with no cache", ranks, middle(ratios),
                    middle(bare_seconds));
    }
}

TEST_CASE("lookup") {
    const std::array<std::uint64_t, 2> sizes{100, 100'000};
    const std::array<TempDir, 2> dirs;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        publish(dirs.at(i).path(), [&](PackWriter& writer) {
            for (std::uint64_t key = 0; key < sizes.at(i); ++key)
                writer.add(Hash().add(key), Bytes(1000));
        });
    }
    for (const bool opens : {true, false}) {
        std::array<std::vector<double>, 2> seconds;
        for (std::uint64_t round = 0; round < 42; ++round) {
            const std::size_t i = round % 2;
            std::optional<SharedCache> cache(dirs.at(i).path());
            std::optional<SharedCache::Trouble> trouble;
            int found = 0;
            seconds.at(i).push_back(seconds_of([&] {
                for (std::uint64_t lookup = 0; lookup < 1000; ++lookup) {
                    const SharedCache& used = opens ? cache.emplace(dirs.at(i).path()) : *cache;
                    const Hash key = Hash().add((round * 1000 + lookup) * 7919 % sizes.at(i));
                    found += used.find(
                                 key, [](const Bytes&) { return true; }, trouble)
                                 ? 1
                                 : 0;
                }
            }));
            REQUIRE(found == 1000);
        }
        std::printf("%s: %.1f us among 100 entries, and %.2f times that among 100,000\n",
                    opens ? "opening and a lookup" : "a lookup", middle(seconds[0]) * 1e3,
                    middle(seconds[1]) / middle(seconds[0]));
    }
}

}  // namespace
}  // namespace zeshim::test
