// Modules with program-scope variables.

#include <cstring>

#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

// An instruction holds each half of the address.
bool holds_address(const std::string& code, std::uint64_t address) {
    std::string bytes(sizeof address, '\0');
    std::memcpy(bytes.data(), &address, sizeof address);
    return contains(code, bytes.substr(0, 4)) && contains(code, bytes.substr(4));
}

}  // namespace

TEST_CASE("the code that a sibling launches has the address of the original's variable") {
    Rig rig(StackKind::current, GENERATE("bmg", "pvc", "dg2"));
    CAPTURE(rig.device);
    rig.use_wrapper_driver();
    rig.env["WRAPPER_CODE_DIR"] = rig.dir.path();
    // The second module's rebuild comes from the cache, and its variable lies elsewhere.
    const Arguments steps{module("shared_state"), "variable=factor", "items=64", "run=spilling"};
    const Trial trial = rig.shimmed(joined(joined(steps, steps), {"run=without_state", "execute"}));
    REQUIRE(trial.registers() == Sizes{256, 256, 256});
    std::vector<std::uint64_t> addresses;
    for (const std::string& line : trial.lines_starting("address: ")) {
        addresses.push_back(std::stoull(line.substr(line.find(' ')), nullptr, 16));
    }
    for (const std::size_t launch : {0, 1}) {
        const std::string code = read_file(rig.dir / (std::to_string(launch) + ".bin"));
        CHECK(holds_address(code, addresses.at(launch)));
        CHECK(!holds_address(code, addresses.at(1 - launch)));
    }
    CHECK(trial.log.kernel("spilling")["shared_variables"].dump() == R"(["factor"])");
    CHECK(trial.log.kernel("without_state")["shared_variables"].items().empty());
}

TEST_CASE("a kernel with a variable keeps its original for groups that are too large") {
    Rig rig(StackKind::current, "bmg");
    const Trial trial = rig.shimmed(
        {module("shared_state"), "items=1024", "run=spilling", "group=64", "launch", "execute"});
    CHECK(trial.registers() == Sizes{128, 256});
}

TEST_CASE("where no sibling can share a variable, the kernels that reach it keep their original") {
    Rig rig(StackKind::old, "dg2");
    rig.use_wrapper_driver();
    const Arguments steps{
        module("shared_state"), "items=64", "run=spilling_setup", "run=spilling", "run=fixed_group",
        "run=without_state",    "execute"};
    const auto still_spilling = [](const Trial& trial) {
        std::vector<std::string> names;
        for (const Trial::Launch& launch : trial.launches()) {
            if (launch.spill != 0) names.push_back(launch.kernel);
        }
        return names;
    };
    const Trial trial = rig.shimmed(steps, "max_group_size=64");
    CHECK(still_spilling(trial) == std::vector<std::string>{"spilling", "fixed_group"});
    CHECK(trial.log.verdict("spilling") == "skipped/shared_state");
    CHECK(contains(trial.log.kernel("spilling").text("detail"), "the variable factor"));
    CHECK(trial.log.kernel("without_state").text("method") == "sibling");
}
