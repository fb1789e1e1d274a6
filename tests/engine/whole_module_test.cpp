#include "engine/module_swap.hpp"
#include "engine/retry.hpp"
#include "tests/engine/scripted.hpp"

namespace zeshim::test {
namespace {

struct Swapped {
    std::string loaded;
    std::vector<engine::Decision> decisions;
};

Swapped swap_all(Bench& bench, const Names& names, bool is_refused = false) {
    fake::ModuleSpec spec{.variable = "state"};
    for (const std::string& name : names) spec.kernels.push_back({name});
    bench.open(spec);
    std::vector<engine::Decision> kernels;
    for (const std::string& name : names) kernels.push_back(bench.opened(name));
    Swapped swapped;
    swapped.decisions = swap_module(bench.module, kernels, bench.backend, [&](const auto& binary) {
        if (is_refused) throw engine::BackendError("refused", 7, ReasonCode::build_failed);
        swapped.loaded = as_text(binary.code);
    });
    return swapped;
}

}  // namespace

TEST_CASE("a swap is built again without the kernel that gained nothing") {
    Bench bench("max_group_size = 64");
    bench.backend.answers = {{"one:256", {}}};
    const Swapped swapped = swap_all(bench, {"one", "two", "healthy"});
    CHECK(bench.backend.builds().size() == 2);
    CHECK(swapped.loaded == "one:256 two:128 healthy:128");
    REQUIRE(swapped.decisions.size() == 2);
    CHECK(trials_of(swapped.decisions[0]) == Names{"grf256 chosen"});
    CHECK(trials_of(swapped.decisions[1]) == Names{"grf256 no_gain"});
}

TEST_CASE("a swap that changes another kernel is given up") {
    Bench bench("max_group_size = 64");
    bench.backend.answers = {{"one:256", {}}};
    bench.worker = [&](const engine::Job& job, double) {
        engine::JobResult result = run_job(bench.backend, job);
        result.kernels.back().figures.simd = 16;
        return result;
    };
    const Swapped swapped = swap_all(bench, {"one", "healthy"});
    CHECK(swapped.loaded.empty());
    CHECK(swapped.decisions.at(0).reason().code == ReasonCode::not_possible);
}

TEST_CASE("a swap that the driver will not load is no rebuild") {
    Bench bench("max_group_size = 64");
    bench.backend.answers = {{"one:256", {}}};
    const engine::Decision decision = swap_all(bench, {"one"}, true).decisions.at(0);
    CHECK(!decision.applied());
    CHECK(decision.kernel.trials.at(0).error_code == 7U);
}

TEST_CASE("a failed build is retried whole and large, if registers are to blame") {
    Bench bench;
    bench.open(Names{"one", "healthy"});
    constexpr const char* blame = "error: too much scratch space";
    CHECK(!deserves_retry(*bench.module, "error: undefined reference"));
    CHECK(!deserves_retry(*bench.module, "warning: 128 registers spill\nerror: out of memory"));
    CHECK(deserves_retry(*bench.module, blame));
    bench.toolchain.variables = {"IGC_TotalGRFNum=128"};
    CHECK(!deserves_retry(*bench.module, blame));
    CHECK(as_text(engine::retry_large({*bench.module})->code) == "one:256 healthy:256");

    bench.backend.answers = {{"one:256", {.fails = true}}};
    CHECK(engine::retry_large({*bench.module}) == nullptr);
    CHECK(bench.notes == Names{"retry_failed"});
}

}  // namespace zeshim::test
