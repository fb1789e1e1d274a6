// `zeshim report` over 1,000,000 records from 1,000 ranks, against the same aggregation in jq.
#include <fmt/core.h>
#include <sys/resource.h>

#include <catch2/catch_test_macros.hpp>
#include <chrono>
#include <cstdio>
#include <map>

#include "tests/cli/logs.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint32_t ranks = 1000;
constexpr std::uint32_t records_for_rank = 1000;
constexpr std::uint32_t kernels = 200;

// It streams, and does only the core of the report: each kernel's figures, ranks and launches.
// `setpath` is quicker than `+=`.
constexpr const char* jq_program = R"(
    reduce inputs as $r ({};
        .[$r.kernel_id // ""] as $k
        | if $r.type == "kernel" then
            setpath([$r.kernel_id]; {name: $r.name, spill: $r.after_spill_bytes,
                                     processes: ($k.processes + 1), launches: ($k.launches // 0)})
        elif $r.type == "launches" then
            ($k.launches + $r.launches) as $sum | setpath([$r.kernel_id, "launches"]; $sum)
        else . end)
    | {kernels: [.[]] | sort_by(-.spill * .launches)})";

std::vector<log::Kernel> make_kernels() {
    std::vector<log::Kernel> all;
    for (std::uint32_t i = 0; i < kernels; ++i) {
        const std::string name = fmt::format("_ZTSN6solver7stencil11ApplyFluxesILi{}EdEE", i);
        all.push_back(i % 5 == 0 ? rebuilt(name, 4096 + 64 * i, i % 10 * 64) : healthy(name));
        all.back().kernel_id = fmt::format("{:016x}", (i + 1) * 0x9e3779b97f4a7c15ULL);
    }
    return all;
}

// Each kernel is created once; periodic launch statistics fill the rest.
Log log_of_rank(std::uint32_t rank, const std::vector<log::Kernel>& all) {
    Log log({.run = "slurm-4711-0", .rank = rank, .time_ms = 1'800'000'000'000});
    std::uint32_t records = 2;
    for (const log::Kernel& kernel : all) {
        if (kernel.applied) {
            log.add(log::Candidate{kernel.kernel_id,
                                   kernel.name,
                                   kernel.build,
                                   "chosen",
                                   kernel.detail,
                                   {},
                                   850.5,
                                   kernel.after});
        }
        log.add(kernel);
        records += kernel.applied ? 2 : 1;
    }
    for (; records < records_for_rank; ++records)
        log.launch(all[records % kernels], records + rank);
    return log;
}

struct Measurement {
    double seconds = 0;
    double cpu_seconds = 0;
    double peak_mb = 0;
    std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> counts;
};

rusage children_usage() {
    rusage usage{};
    ::getrusage(RUSAGE_CHILDREN, &usage);
    return usage;
}

double cpu_seconds(const rusage& usage) {
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

Measurement measure(Command command) {
    using Clock = std::chrono::steady_clock;
    // A child of this process would start with this process's peak.
    command.argv = joined({require_tool("time"), "-f", "%M"}, command.argv);
    command.timeout_seconds = 1200;
    const rusage before = children_usage();
    const auto start = Clock::now();
    const Outcome outcome = run_ok(command);
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    const rusage after = children_usage();

    Measurement result{elapsed.count(), cpu_seconds(after) - cpu_seconds(before),
                       std::stod(lines(outcome.err).back()) * 1024 / 1e6};
    for (const Json& kernel : Json::parse(outcome.out)["kernels"].items()) {
        result.counts[kernel.text("name")] = {kernel.number("processes"),
                                              kernel.number("launches")};
    }
    return result;
}

}  // namespace

TEST_CASE("report") {
    const Sandbox box;
    const std::vector<log::Kernel> all = make_kernels();
    Arguments jq{require_tool("jq"), "-n", jq_program};
    std::size_t bytes = 0;
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
        const Log log = log_of_rank(rank, all);
        bytes += log.text().size();
        jq.push_back(box.save(log));
    }

    const Measurement ours = measure(box.command({"report", "--format", "json"}));
    const Measurement theirs = measure({jq});
    REQUIRE(ours.counts.size() == kernels);
    REQUIRE(ours.counts == theirs.counts);

    std::printf("%u records from %u ranks, %u kernels, %zu MB\n", ranks * records_for_rank, ranks,
                kernels, bytes / 1'000'000);
    std::printf("                 elapsed       CPU\n");
    std::printf("zeshim report  %7.2f s %7.2f s\n", ours.seconds, ours.cpu_seconds);
    std::printf("jq             %7.2f s %7.2f s\n", theirs.seconds, theirs.cpu_seconds);
    std::printf("ratio          %7.1f x %7.1f x  (target: at least 10)\n",
                theirs.seconds / ours.seconds, theirs.cpu_seconds / ours.cpu_seconds);
    std::printf("peak memory    %7.1f MB           (target: under 200)\n", ours.peak_mb);
}

}  // namespace zeshim::test
