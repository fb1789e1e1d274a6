// How builds are ranked once their machine code has been read, and which cures follow from it.
#include "base/text.hpp"
#include "formats/machine/loops.hpp"
#include "policies/choice/occupancy.hpp"
#include "tests/engine/scripted.hpp"

namespace zeshim::test {
namespace {

const Answer in_loops{.spill = 2112, .traffic = 1000, .in_loops = 64};

Answer leaving(std::uint32_t traffic, std::uint32_t in_a_loop = 0) {
    return {.spill = 3264, .traffic = traffic, .in_loops = in_a_loop};
}

Names search(const std::string& configuration, std::map<std::string, Answer> answers) {
    Bench bench(configuration);
    answers.emplace("k:128", in_loops);
    bench.answers = std::move(answers);
    bench.open(Names{"k"});
    return trials_of(bench.decide("k"));
}

}  // namespace

TEST_CASE("traffic decides, whatever the bytes say") {
    CHECK(search(untuned, {{"k:256", leaving(200)}}) == Names{"grf256 chosen"});
    CHECK(search(untuned, {{"k:256", {.spill = 64, .traffic = 1200}}}).at(0) == "grf256 no_gain");
}

TEST_CASE("bytes decide for a build that could not be read") {
    CHECK(search(untuned, {{"k:256", {.spill = 64}}}) == Names{"grf256 chosen"});
    CHECK(search(untuned, {{"k:256", {.spill = 3264}}}).at(0) == "grf256 no_gain");
}

TEST_CASE("half the threads, and half the width, must each remove a quarter") {
    const auto narrowed = [](std::uint32_t traffic) {
        return search(untuned, {{"k:256", leaving(740, 1)}, {"k:256/16", leaving(traffic)}});
    };
    CHECK(search(untuned, {{"k:256", leaving(991)}}).at(0) == "grf256 small_gain");
    CHECK(search(untuned, {{"k:256", leaving(760)}}).at(0) == "grf256 small_gain");
    CHECK(narrowed(560) == Names{"grf256 chosen", "grf256+simd16 beaten"});
    CHECK(narrowed(550) == Names{"grf256 beaten", "grf256+simd16 chosen"});
}

TEST_CASE("private memory counts by its accesses, and by its bytes where those are not known") {
    const auto leaving_private = [](std::uint32_t bytes, std::optional<std::uint32_t> traffic) {
        const Answer answer{.traffic = traffic ? std::optional(0U) : std::nullopt,
                            .private_bytes = bytes,
                            .private_traffic = traffic.value_or(0)};
        return search(untuned, {{"k:256", answer}}).at(0);
    };
    CHECK(leaving_private(64, 1000) == "grf256 no_gain");
    CHECK(leaving_private(1 << 16, 100) == "grf256 chosen");
    CHECK(leaving_private(2112, {}) == "grf256 no_gain");
    CHECK(leaving_private(64, {}) == "grf256 chosen");
}

TEST_CASE("private accesses in loops start a search, where rebuild.private_memory says so") {
    const auto decide = [](const std::string& configuration, std::uint32_t private_in_loops) {
        Bench bench(configuration);
        bench.answers = {{"k:128",
                          {.traffic = 0,
                           .private_bytes = 8192,
                           .private_traffic = 400,
                           .private_in_loops = private_in_loops}},
                         {"k:256", {.traffic = 0}}};
        bench.open(Names{"k"});
        bench.decide("k");
        const log::Kernel& logged = bench.logged.back();
        return zeshim::joined({logged.decision, logged.reason, logged.build}, " ");
    };
    CHECK(decide("", 2) == "skipped private_memory original");
    CHECK(decide("rebuild.private_memory = true", 2) == "rebuilt spills_less grf256");
    CHECK(decide("rebuild.private_memory = true", 0) == "healthy no_spill original");
}

TEST_CASE("an exploration offers the fewest keys that give a better build, and applies none") {
    Bench bench("large_grf.narrow_simd = false");
    bench.explores = true;
    const Answer table{
        .traffic = 0, .private_bytes = 8192, .private_traffic = 400, .private_in_loops = 2};
    const bool does_help = GENERATE(false, true);
    bench.answers = {{"k:128",
                      {.spill = 64,
                       .traffic = 9,
                       .private_bytes = 8192,
                       .private_traffic = 400,
                       .private_in_loops = 2}},
                     {"k:128+spillcost", table},
                     {"k:256", table},
                     {"k:256+spillcost", table},
                     {"k:256+sched", table},
                     {"k:256/16", does_help ? Answer{.traffic = 0} : table}};
    bench.open(Names{"k"});
    CHECK(bench.decide("k").recipe().steps.empty());
    const log::Kernel& logged = bench.logged.back();
    CHECK(logged.untried.empty());
    CHECK(logged.offered_keys == (does_help ? Names{"large_grf.narrow_simd"} : Names{}));
    CHECK(std::ranges::count(bench.logged_candidates, "grf256+simd16 offered") == int{does_help});
}

TEST_CASE(
    "scheduling for pressure must remove a tenth, and joins the other cure only if both help") {
    const auto tuned = [](std::uint32_t by_cost, std::uint32_t by_order) {
        return search("", {{"k:256", leaving(500)},
                           {"k:256+spillcost", leaving(by_cost)},
                           {"k:256+sched", leaving(by_order)},
                           {"k:256+spillcost+sched", {.traffic = 0}}});
    };
    CHECK(tuned(500, 460) ==
          Names{"grf256 chosen", "grf256+spillcost beaten", "grf256+sched beaten"});
    CHECK(tuned(500, 440).back() == "grf256+sched chosen");
    CHECK(tuned(490, 490).back() == "grf256+spillcost+sched chosen");
}

TEST_CASE("each further cure has its key, and large_grf.enabled turns all off") {
    const std::map<std::string, Answer> answers{{"k:256", leaving(500)}};
    CHECK(search("large_grf.other_spill_cost = false", answers).at(1) == "grf256+sched no_gain");
    CHECK(search("large_grf.schedule_for_pressure = false", answers).size() == 2);
    CHECK(search("large_grf.enabled = false", answers).empty());
    CHECK(search("registers.forbid = 256", {{"k:128+spillcost", {.traffic = 0}}}).back() ==
          "spillcost chosen");
}

TEST_CASE("by default a kernel is narrowed only while its loops spill") {
    const std::map<std::string, Answer> outside{{"k:256", leaving(200)}, {"k:256/16", {}}};
    CHECK(search(untuned, outside) == Names{"grf256 chosen"});
    CHECK(search(std::string(untuned) + "large_grf.narrow_simd = true", outside).size() == 2);
    const std::map<std::string, Answer> inside{{"k:256", leaving(200, 1)}, {"k:256/16", {}}};
    CHECK(search(untuned, inside).back() == "grf256+simd16 chosen");
    CHECK(search(std::string(untuned) + "large_grf.narrow_simd = false", inside).size() == 1);
}

TEST_CASE("the spill threshold is in bytes, and ends a search too") {
    CHECK(search("large_grf.spill_threshold = 2112", {}).empty());
    CHECK(search("large_grf.spill_threshold = 100",
                 {{"k:256", {.spill = 64, .traffic = 9, .in_loops = 1}}}) ==
          Names{"grf256 chosen"});
}

TEST_CASE("no rebuild lowers occupancy to less than the floor, unless its size is forced") {
    const std::string floor =
        std::string(untuned) + "large_grf.narrow_simd = false\nrebuild.min_occupancy = 0.6\n";
    CHECK(search(floor, {{"k:256", {}}}) == Names{"grf256 low_occupancy"});
    CHECK(search(floor + "registers.force = 256", {{"k:256", {}}}) == Names{"grf256 chosen"});

    // Its local memory has left the original less than that already.
    Answer tight = in_loops;
    tight.local_bytes = 32768;
    CHECK(search(floor + "max_group_size = 64",
                 {{"k:128", tight}, {"k:256", {.local_bytes = 32768}}}) == Names{"grf256 chosen"});
}

TEST_CASE("local memory is rounded as the driver allots it") {
    const DeviceInfo pvc{
        .family = "pvc", .threads_per_eu = 8, .eus_per_subslice = 8, .max_local_bytes = 131072};
    const auto [asked, given] = GENERATE(table<std::uint64_t, std::uint64_t>({{0, 0},
                                                                              {1, 1024},
                                                                              {5000, 8192},
                                                                              {12288, 16384},
                                                                              {16385, 24576},
                                                                              {33000, 49152},
                                                                              {65537, 98304}}));
    CHECK(allotted_local_bytes(pvc, asked) == given);
    CHECK(allotted_local_bytes({.family = "tgllp"}, 16385) == 32768);
    // Eight groups of two threads, where the bytes alone would allow fourteen.
    CHECK(occupancy(pvc, {.simd = 32, .local_bytes = 9000, .threads_per_eu = 8}, 64, 0)->share ==
          0.25);
}

TEST_CASE("the groups on a subslice share more local memory than one of them may take") {
    const auto [family, pci_id, groups] = GENERATE(table<std::string, std::uint32_t, int>(
        {{"dg2", 0x56a0, 4}, {"dg2", 0x56a5, 3}, {"mtl", 0x7d55, 3}, {"tgllp", 0x9a49, 2}}));
    const DeviceInfo device{.family = family,
                            .pci_id = pci_id,
                            .threads_per_eu = 8,
                            .eus_per_subslice = 16,
                            .max_local_bytes = 65536};
    const Figures build{.simd = 16, .local_bytes = 32768, .threads_per_eu = 8};
    CHECK(occupancy(device, build, 256, 0)->share == groups * 16 / 128.0);
}

TEST_CASE("loops nest, share a head, and enclose the functions that they call") {
    const std::vector<machine::Jump> jumps{{100, 10},       {90, 10},        {60, 40},
                                           {50, 300, true}, {5, 200, true},  {310, 200, true},
                                           {350, 320},      {360, 300, true}};
    const machine::Loops loops(jumps);
    CHECK(loops.all().size() == 3);
    const auto [offset, depth] = GENERATE(table<std::uint32_t, std::uint32_t>({{0, 0},
                                                                               {10, 1},
                                                                               {40, 2},
                                                                               {60, 2},
                                                                               {95, 1},
                                                                               {100, 1},
                                                                               {101, 0},
                                                                               {200, 2},
                                                                               {300, 2},
                                                                               {330, 3}}));
    CAPTURE(offset);
    CHECK(loops.depth(offset) == depth);
}

}  // namespace zeshim::test
