// Whose figures and limits a kernel reports.

#include <future>
#include <thread>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

constexpr const char* from_rebuild = "rebuild.queries=rebuilt";

struct Answers {
    std::uint32_t spill = 0;
    std::uint32_t limit = 0;  // by extension
    std::uint32_t limit_in_sub_groups = 0;
    std::uint32_t local_bytes = 0;

    bool operator==(const Answers&) const = default;
};

Answers ask(App& app, ze_kernel_handle_t kernel) {
    ChainedWord largest{{structure::kernel_max_group}};
    ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &largest};
    check(app.ze.kernel_properties(kernel, &properties));
    return {properties.spillMemSize, largest.value,
            properties.maxNumSubgroups * properties.maxSubgroupSize, properties.localMemSize};
}

}  // namespace

TEST_CASE(
    "a program that sizes its groups from the kernel's limit fits the rebuild if it opts in") {
    const bool opts_in = GENERATE(false, true);
    const Profile profile = GENERATE(Profile::old, Profile::current);
    const Run run =
        scenario({.settings = opts_in ? from_rebuild : "", .profile = profile}, [&](App& app) {
            ze_kernel_handle_t kernel = app.mixed_kernel();
            check(app.ze.set_argument(kernel, 1, 96, nullptr));
            const std::uint32_t limit = opts_in ? 512 : 1024;
            // The old driver knows no extension, and overrates a large build.
            CHECK(ask(app, kernel) ==
                  Answers{opts_in ? 0U : 4096U, profile == Profile::old ? 0 : limit, limit, 96});
            app.launch(kernel, limit);
            CHECK(app.ran() == Strings{opts_in ? "spilling/256" : "spilling/128"});
        });
    CHECK(run.log.launches("spilling").begin()->flag("asked_group_limit") == !opts_in);
}

TEST_CASE("a cooperative launch that is sized by the rebuild's count runs the rebuild") {
    scenario({.settings = from_rebuild}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (const std::uint32_t items : {64, 1024}) {
            check(app.ze.set_group_size(kernel, items, 1, 1));
            ze_group_count_t groups = one_group;
            check(app.ze.suggest_cooperative(kernel, &groups.groupCountX));
            CHECK(groups.groupCountX == (items == 64 ? 64 : 8));
            check(app.ze.launch_cooperative(app.list, kernel, &groups, nullptr, 0, nullptr));
        }
        CHECK(app.ran() == Strings{"spilling/256", "spilling/128"});
    });
}

TEST_CASE(
    "a rule scopes whose figures are reported, and without a rebuild they are the original's") {
    const Setup setup{.config =
                          "[[rule]]\nmatch.kernel = ['spilling', 'incurable']\n"
                          "rebuild.queries = 'Rebuilt'"};
    scenario(setup, [](App& app) {
        app.script.kernels["other"] = spills(64, 0);
        app.script.kernels["incurable"] = spills(64, 64);
        ze_module_handle_t module = app.build(spirv_with({"spilling", "other", "incurable"}));
        CHECK(ask(app, app.kernel(module, "spilling")) == Answers{0, 512, 512});
        CHECK(ask(app, app.kernel(module, "other")) == Answers{64, 1024, 1024});
        CHECK(ask(app, app.kernel(module, "incurable")) == Answers{64, 1024, 1024});
    });
}

TEST_CASE("with no waiting a query does not wait either, and a limit that was told stays good") {
    scenario({.settings = from_rebuild + std::string("\nrebuild.wait=never")}, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const std::uint32_t told = ask(app, kernel).limit;
        app.finish_searches();
        app.launch(kernel, told);
        app.launch(kernel, ask(app, kernel).limit);
        CHECK(app.ran() == Strings{"spilling/128", "spilling/256"});
    });
}

TEST_CASE("the limit that a kernel reports respects arrays that were moved to local memory") {
    const Setup setup{.settings = from_rebuild + std::string("\nprivate_to_slm.enabled=true\n"
                                                             "max_group_size=64")};
    scenario(setup, [](App& app) {
        app.script.kernels["arrays"] = {{.spill = 4096}, {.with_local_memory = true}};
        ze_kernel_handle_t kernel = app.kernel(
            app.build(build_spirv({{{.name = "arrays", .private_words = 16}}})), "arrays");
        CHECK(ask(app, kernel) == Answers{0, 64, 64, 64 * 16 * 4});
    });
}

TEST_CASE("a query on another thread does not hide a setter from the rebuild") {
    const bool asks_for_count = GENERATE(false, true);
    scenario({.settings = asks_for_count ? from_rebuild : ""}, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.launch(kernel);
        check(app.ze.set_argument(kernel, 1, 16, nullptr));
        std::promise<void> is_replaying;
        std::promise<void> is_set;
        const std::thread::id setter = std::this_thread::get_id();
        app.script.before_call = [&](std::string_view call) {
            if (call == "zeKernelSetArgumentValue" && std::this_thread::get_id() != setter) {
                is_replaying.set_value();
                // A setter that waits its turn lets this time run out.
                is_set.get_future().wait_for(std::chrono::milliseconds(200));
            }
            return ZE_RESULT_SUCCESS;
        };
        std::thread query([&] {
            Dim3 answer{};
            auto& [x, y, z] = answer;
            asks_for_count ? app.ze.suggest_cooperative(kernel, &x)
                           : app.ze.suggest_group_size(kernel, 1024, 1, 1, &x, &y, &z);
        });
        is_replaying.get_future().wait();
        check(app.ze.set_argument(kernel, 1, 32, nullptr));
        is_set.set_value();
        query.join();
        app.script.before_call = nullptr;
        app.launch(kernel);
        CHECK(app.record.launches.back().registers == 256);
        CHECK(app.record.launches.back().state.arguments.at(1) == bytes_of(std::size_t{32}));
    });
}

TEST_CASE("a callback may query a kernel from inside one of its setters") {
    scenario({}, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.launch(kernel);
        std::optional<Dim3> group;
        app.script.before_call = [&](std::string_view call) {
            if (call != "zeKernelSetArgumentValue" || group) return ZE_RESULT_SUCCESS;
            auto& [x, y, z] = group.emplace();
            return app.ze.suggest_group_size(kernel, 4096, 1, 1, &x, &y, &z);
        };
        check(app.ze.set_argument(kernel, 1, 32, nullptr));
        app.script.before_call = nullptr;
        CHECK(group == Dim3{512, 1, 1});
        app.launch(kernel);
        CHECK(app.record.launches.back().registers == 256);
        CHECK(app.record.launches.back().state.arguments.at(1) == bytes_of(std::size_t{32}));
    });
}

TEST_CASE("a kernel whose work-items combine their results is suggested the original's group") {
    const Barrier barrier = GENERATE(Barrier::none, Barrier::group);
    scenario({}, [&](App& app) {
        const Bytes code = build_spirv({{{.name = "spilling", .barrier = barrier}}});
        // The second finds its search in the cache.
        for (int i = 0; i < 2; ++i) {
            Dim3 group{};
            auto& [x, y, z] = group;
            check(app.ze.suggest_group_size(app.kernel(app.build(code), "spilling"), 4096, 1, 1, &x,
                                            &y, &z));
            CHECK(group == Dim3{barrier == Barrier::none ? 512U : 1024U, 1, 1});
        }
    });
}

}  // namespace zeshim::test
