// Kernels whose groups wait for each other. In groups of 64, the original holds 128 and the
// rebuild 64.

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

ze_kernel_handle_t waiting_kernel(App& app) {
    const Bytes code = build_spirv({{{.name = "spilling", .barrier = Barrier::device}}});
    ze_kernel_handle_t kernel = app.kernel(app.build(code), "spilling");
    check(app.ze.set_group_size(kernel, 64, 1, 1));
    return kernel;
}

}  // namespace

TEST_CASE("each launch of waiting groups runs the rebuild only if that holds them all") {
    const bool has_arguments = GENERATE(false, true);
    const Setup setup{.settings = GENERATE("", "rebuild.select=measure")};
    scenario(setup, [&](App& app) {
        ze_kernel_handle_t kernel = waiting_kernel(app);
        for (const std::uint32_t count : {64, 64, 65, 64, 128, 1000}) {
            const ze_group_count_t groups{1, count, 1};
            check(has_arguments
                      ? app.ze.launch_with_arguments(app.list, kernel, groups, {64, 1, 1}, nullptr,
                                                     nullptr, nullptr, 0, nullptr)
                      : app.ze.launch(app.list, kernel, &groups, nullptr, 0, nullptr));
        }
        CHECK(app.ran() == Strings{"spilling/256", "spilling/256", "spilling/128", "spilling/256",
                                   "spilling/128", "spilling/128"});
    });
}

TEST_CASE("waiting groups whose number is not known at the launch run the original") {
    scenario({.loader = Loader::current}, [](App& app) {
        ze_kernel_handle_t kernel = waiting_kernel(app);
        check(app.ze.launch_indirect(app.list, kernel, &one_group, nullptr, 0, nullptr));

        const Chained is_mutable{structure::mutable_list};
        app.list = app.regular_list(&is_mutable);
        const ChainedWord changes{{structure::mutable_command_id}, may_change::group_count};
        std::uint64_t id = 0;
        check(app.ze.next_command_id(app.list, &changes, &id));
        app.launch(kernel);
        app.execute(app.list);
        CHECK(app.ran() == Strings(2, "spilling/128"));
    });
}

}  // namespace zeshim::test
