#include "policies/choice/launch_fit.hpp"

#include <catch2/catch_test_macros.hpp>

namespace zeshim::test {

TEST_CASE("a launch fits by its group and its local arguments") {
    const LaunchLimits limits{.max_group_items = 512, .local_argument_room = 1024};
    CHECK(fits(limits, {.group_items = 512, .local_argument_bytes = 1024}));
    CHECK(!fits(limits, {.group_items = 513}));
    CHECK(!fits(limits, {.group_items = std::uint64_t{1} << 32}));
    CHECK(!fits(limits, {.group_items = 1, .local_argument_bytes = local_room_for(1025)}));
    CHECK(!fits(limits, {}));
    CHECK(fits({.takes_default_group = true}, {.local_argument_bytes = 1 << 20}));
}

TEST_CASE("a launch that can be changed later fits only if every change would") {
    const LaunchLimits halved{.max_group_items = 512};
    const LaunchLimits whole{.max_group_items = 1024, .takes_every_group = true};
    const LaunchLimits with_arrays{.max_group_items = 64, .local_argument_room = 1024};
    const auto launch = [](LaterChanges later, bool needs_residency = false) {
        return LaunchShape{.group_items = 64, .needs_residency = needs_residency, .later = later};
    };
    CHECK(fits(halved, launch({.group_count = true, .arguments = true})));
    CHECK(!fits(halved, launch({.group_size = true})));
    CHECK(fits(whole, launch({.group_size = true})));
    CHECK(!fits(whole, launch({.kernel = true})));
    CHECK(!fits(whole, launch({.group_count = true}, true)));
    CHECK(!fits(with_arrays, launch({.arguments = true})));
}

TEST_CASE("a launch keeps all groups resident wherever the original would have") {
    const Residency residency{.original = 128, .rebuild = 64};
    CHECK(keeps_residency(residency, {8, 4, 2}, true));
    CHECK(!keeps_residency(residency, {65, 1, 1}, false));
    CHECK(keeps_residency(residency, {129, 1, 1}, false));
    CHECK(!keeps_residency(residency, {129, 1, 1}, true));
    CHECK(!keeps_residency(residency, {1U << 31, 2, 1}, true));
    CHECK(!keeps_residency({}, {1, 1, 1}, false));
}

TEST_CASE("a shrunken group fits, and each side divides the one that was suggested") {
    using Group = std::array<std::uint32_t, 3>;
    CHECK(shrink_group({1024, 1, 1}, 768) == Group{512, 1, 1});
    CHECK(shrink_group({32, 32, 1}, 1024) == Group{32, 32, 1});
    for (const Group& group : {Group{1021, 1, 1}, Group{30, 17, 2}, Group{9, 9, 9}}) {
        for (std::uint32_t limit = 1; limit < 800; limit += 37) {
            const auto [x, y, z] = shrink_group(group, limit);
            CHECK(x * y * z <= limit);
            CHECK((group[0] % x == 0 && group[1] % y == 0 && group[2] % z == 0));
        }
    }
}

}  // namespace zeshim::test
