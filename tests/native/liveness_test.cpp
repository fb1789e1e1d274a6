#include "formats/machine/liveness.hpp"

#include <catch2/catch_test_macros.hpp>
#include <map>

namespace zeshim::machine {
namespace {

using Counts = std::vector<std::uint32_t>;

// `jumps` maps an instruction's position to its target's.
Counts live_in(const std::vector<std::string_view>& code,
               const std::map<std::size_t, std::size_t>& jumps = {}) {
    std::vector<FlowNode> nodes;
    for (const std::string_view text : code) nodes.push_back({read_operands(text, 64)});
    for (const auto& [from, to] : jumps) nodes.at(from).targets = {to};
    return live_registers(nodes, 64);
}

constexpr std::string_view end =
    "(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT} // wr:1+0, rd:0;";

}  // namespace

TEST_CASE("an operand takes the registers that its region, its type or its message says") {
    const auto registers = [](std::string_view text) { return live_in({text}).at(0); };
    CHECK(registers("mov (32|M0) r4.0<1>:df -r2.3<0;1,0>:f") == 4 + 1);
    CHECK(registers("mov (16|M0) (sat)r4.0<2>:ud (abs)r9.0<1;1,0>:ud") == 2 + 1);
    CHECK(registers("cmp (32|M0) (lt)f0.0 null<1>:d r1.0<1;1,0>:d 0:w") == 2);
    CHECK(registers("mad (32|M0) acc0.0<1>:f r2.0<1;0>:f r6.0<0;0>:f r8.0<1>:f") == 2 + 1 + 2);
    CHECK(registers("send.ugm (32|M0) r40 r16 r20:8 0x0 0x08003584 {$3} // wr:4+8, rd:2; x") == 14);
    CHECK(registers("sendg.ugm (16|M0) r19 r102:2 null:0 s0.16 0x9180 // rd:256 B; load") == 4 + 2);
    CHECK(registers("dpas.8x8 (16|M0) r80:f r80:f r6:bf r21.0:bf") == 8 + 8 + 4);
}

TEST_CASE("a value is live around the loop that reads it, and past a write of some lanes") {
    const Counts counts =
        live_in({"mov (16|M0) r1.0<1>:f 0:f", "mov (16|M0) r2.0<1>:f r1.0<1;1,0>:f",
                 "(f0.0) mov (16|M0) r1.0<1>:f r2.0<1;1,0>:f", "(W&f0.1) jmpi L16", "nop", end},
                {{3, 1}});
    CHECK(counts == Counts{2, 3, 3, 2, 1, 1});
}

TEST_CASE("a function's code has what its caller holds live too") {
    const Counts counts = live_in({"mov (32|M0) r2.0<1>:f 0:f", "call (16|M0) r1.10 L64",
                                   "mov (16|M0) r127.0<1>:f r2.0<2;1,0>:f", end,
                                   "mov (16|M0) r9.0<1>:f 0:f", "ret (16|M0) r1.10"},
                                  {{1, 4}});
    CHECK(counts == Counts{2, 3, 3, 1, 4, 3});
}

TEST_CASE("an array that is read by index stays live") {
    const Counts counts = live_in({"mov (32|M0) r4.0<1>:f 0:f", "mov (32|M0) r6.0<1>:f 0:f",
                                   "(W) add (1|M0) a0.0<1>:uw acc0.0<0;1,0>:uw 0x100:uw",
                                   "mov (16|M0) r127.0<1>:ud r[a0.0]<1;1,0>:ud", end});
    CHECK(counts.at(2) == 4);
}

}  // namespace zeshim::machine
