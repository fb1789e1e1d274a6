#include <algorithm>
#include <thread>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {

TEST_CASE("kernels, their module and a list can be destroyed in any order") {
    const Setup setup{.settings = GENERATE("", "timing.enabled=true"), .drivers = GENERATE(1, 2)};
    scenario(setup, [](App& app) {
        const std::size_t idle = app.record.live_handles;
        std::array order{0, 1, 2, 3};
        do {
            Client client(app.ze);
            ze_module_handle_t module = client.build(mixed_module());
            const std::array kernels{client.kernel(module, "spilling"),
                                     client.kernel(module, "spilling")};
            client.launch(kernels[0]);
            client.launch(kernels[1], 1024);
            const std::array<void*, 4> handles{module, kernels[0], kernels[1], client.list};
            for (const int i : order) client.destroy(handles.at(i));
            client.destroy(client.context);
            CHECK(app.record.live_handles == idle);
        } while (std::ranges::next_permutation(order).found);
    });
}

TEST_CASE("a recorded launch outlives its kernel") {
    scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.list = app.regular_list();
        app.launch(kernel);
        app.launch(kernel, 1024);
        app.destroy(kernel);
        app.execute(app.list);
        CHECK(app.ran() == Strings{"spilling/256", "spilling/128"});
    });
}

TEST_CASE("two kernels of one name have separate state") {
    same_as_bare({}, [](App& app) {
        ze_module_handle_t module = app.build(mixed_module());
        const std::array kernels{app.kernel(module, "spilling"), app.kernel(module, "spilling")};
        for (const int i : {0, 1}) {
            check(app.ze.set_argument(kernels.at(i), 2, sizeof i, &i));
            check(app.ze.set_group_size(kernels.at(i), i == 0 ? 1024 : 32, 1, 1));
        }
        for (ze_kernel_handle_t kernel : kernels) {
            check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        }
    });
}

TEST_CASE("a handle whose address is reused is a new object") {
    const Setup setup{.prepare = [](Script& script) { script.reuse_addresses = true; }};
    const Run run = same_as_bare(setup, [](App& app) {
        for (std::uint32_t round = 0; round < 30; ++round) {
            const std::string name = round % 3 == 0 ? "spilling" : "healthy";
            ze_module_handle_t module = app.build(spirv_with({name}));
            ze_kernel_handle_t kernel = app.kernel(module, name);
            check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
            app.launch(kernel, 1024);
            app.destroy(round % 2 == 0 ? static_cast<void*>(kernel) : module);
            app.destroy(round % 2 == 0 ? static_cast<void*>(module) : kernel);
        }
    });
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 10);
    CHECK(run.log.launches("healthy").sum("launches") == 40);
}

TEST_CASE("sixteen threads create, launch and destroy at once") {
    constexpr std::size_t thread_count = 16;
    constexpr std::size_t rounds = 12;
    const Setup setup{.settings = GENERATE("", "timing.enabled=true"),
                      .prepare = [](Script& script) {
                          script.reuse_addresses = true;
                          script.before_call = [](std::string_view) {
                              std::this_thread::yield();
                              return ZE_RESULT_SUCCESS;
                          };
                      }};
    const Run run = scenario(setup, [](App& app) {
        const Bytes code = mixed_module();
        ze_module_handle_t shared = app.build(code);
        const auto work = [&] {
            for (std::size_t round = 0; round < rounds; ++round) {
                Client client(app.ze);
                ze_kernel_handle_t kernel =
                    client.kernel(round % 2 == 0 ? shared : client.build(code), "spilling");
                client.launch(kernel);
                client.launch(kernel, 1024);
                client.finish();
            }
        };
        std::vector<std::jthread> threads;
        while (threads.size() < thread_count) threads.emplace_back(work);
        threads.clear();
        CHECK(std::ranges::count(app.ran(), "spilling/256") == thread_count * rounds);
    });
    CHECK(run.log.launches("spilling").sum("launches") == 2 * thread_count * rounds);
    CHECK(run.log.launches("spilling").sum("fallback_launches") == thread_count * rounds);
}

}  // namespace zeshim::test
