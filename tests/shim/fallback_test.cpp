#include <dlfcn.h>
#include <level_zero/loader/ze_loader.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

// With 64 items in a group, the original takes 128 cooperative groups and the large build 64.
constexpr ze_group_count_t fits_large{8, 4, 2};
constexpr ze_group_count_t fits_original{13, 5, 1};

void set_all_state(App& app, ze_kernel_handle_t kernel, int value) {
    const std::uint64_t address = 0x1000 + value;
    ze_scheduling_hint_exp_desc_t hint{ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_DESC, nullptr, 2};
    check(app.ze.set_argument(kernel, 0, sizeof address, &address));
    check(app.ze.set_argument(kernel, 1, 256 + value, nullptr));
    check(app.ze.set_argument(kernel, 2, sizeof value, &value));
    check(app.ze.set_global_offset(kernel, value, 2, 3));
    check(app.ze.set_indirect_access(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED));
    check(app.ze.set_cache_config(kernel, ZE_CACHE_CONFIG_FLAG_LARGE_SLM));
    check(app.ze.set_scheduling_hint(kernel, &hint));
}

struct MutableList {
    explicit MutableList(App& owner) : app(owner) {
        const ChainedWord desc{{structure::mutable_list}};
        list = app.regular_list(&desc);
    }

    std::uint64_t add(ze_kernel_handle_t kernel, std::uint32_t changes, bool cooperative = false) {
        const ChainedWord desc{{structure::mutable_command_id}, changes};
        std::uint64_t id = 0;
        check(app.ze.next_command_id(list, &desc, &id));
        check(app.ze.set_group_size(kernel, 64, 1, 1));
        check((cooperative ? app.ze.launch_cooperative : app.ze.launch)(list, kernel, &one_group,
                                                                        nullptr, 0, nullptr));
        return id;
    }

    void update_and_execute(const void* change) {
        const ChainedWord desc{{structure::mutable_commands, change}};
        check(app.ze.list_close(list));
        check(app.ze.update_commands(list, &desc));
        app.execute(list);
    }

    App& app;
    ze_command_list_handle_t list;
};

}  // namespace

TEST_CASE("all state that was set before the rebuild was ready reaches it") {
    const Run run = same_as_bare({.settings = "rebuild.wait=never"}, [](App& app) {
        app.workers.hold = true;
        ze_kernel_handle_t kernel = app.mixed_kernel();
        set_all_state(app, kernel, 1);
        app.launch(kernel);
        app.finish_searches();
        app.launch(kernel);
    });
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 1);
}

TEST_CASE("alternating group sizes each run on the build that fits, with all kernel state") {
    const Setup setup{.profile = GENERATE(Profile::old, Profile::current)};
    const auto alternate = [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        int value = 0;
        for (const std::uint32_t items : {64, 1024, 512, 513, 1024, 1}) {
            set_all_state(app, kernel, ++value);
            app.launch(kernel, items);
        }
    };
    same_as_bare(setup, alternate);
    scenario(setup, [&](App& app) {
        alternate(app);
        CHECK(app.ran() == Strings{"spilling/256", "spilling/128", "spilling/256", "spilling/128",
                                   "spilling/128", "spilling/256"});
    });
}

TEST_CASE("a group's size is the product of its dimensions") {
    scenario({.profile = GENERATE(Profile::old, Profile::current)}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        check(app.ze.set_group_size(kernel, 16, 8, 8));
        check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        CHECK(app.ran() == Strings{"spilling/128"});
    });
}

TEST_CASE("a SIMD32 kernel stays large at 1024 items") {
    scenario({}, [](App& app) {
        for (Variant& variant : app.script.kernels["spilling"]) variant.simd = 32;
        app.launch(app.mixed_kernel(), 1024);
        CHECK(app.ran() == Strings{"spilling/256"});
    });
}

TEST_CASE("a refused setter gives the driver's code and changes nothing") {
    same_as_bare({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        for (const std::uint32_t items : {64, 1024}) {
            app.launch(kernel, items);
            CHECK(app.ze.set_group_size(kernel, 2048, 1, 1) ==
                  ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION);
            CHECK(app.ze.set_group_size(kernel, 0, 1, 1) == ZE_RESULT_ERROR_INVALID_ARGUMENT);
            CHECK(app.ze.set_argument(kernel, 99, 4, nullptr) == ZE_RESULT_ERROR_INVALID_ARGUMENT);
            check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        }
    });
}

TEST_CASE("a value is read no further than the driver reads it, whatever size is given") {
    scenario({}, [](App& app) {
        const long page = sysconf(_SC_PAGESIZE);
        auto* pages = static_cast<char*>(
            mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        mprotect(pages + page, page, PROT_NONE);
        const int* last = new (pages + page - sizeof(int)) int(42);
        ze_kernel_handle_t kernel = app.mixed_kernel();
        check(app.ze.set_argument(kernel, 2, 64, last));
        app.record.misuse.clear();
        app.launch(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
        CHECK(app.record.launches.at(0).state.arguments[2] == bytes_of(42));
    });
}

TEST_CASE("a launch that is under way when its rebuild is retired leaves no trace of it") {
    scenario({}, [](App& app) {
        ze_module_handle_t module = app.build(build_spirv(
            {.kernels = {{"spilling"}}, .variable = "table", .variable_is_constant = true}));
        ze_kernel_handle_t kernel = app.kernel(module, "spilling");
        const auto launch = [&] {
            check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        };
        bool has_interrupted = false;
        app.script.before_call = [&](std::string_view call) {
            if (call == "zeCommandListAppendLaunchKernel" &&
                !std::exchange(has_interrupted, true)) {
                void* address = nullptr;
                check(app.ze.module_global(module, "table", nullptr, &address));
                launch();
            }
            return ZE_RESULT_SUCCESS;
        };
        launch();
        app.script.before_call = nullptr;
        launch();
        CHECK(app.ran() == Strings{"spilling/128", "spilling/256", "spilling/128"});
    });
}

TEST_CASE("the original gets the values that launches with arguments gave the rebuild alone") {
    const std::string then = GENERATE("large group", "short value", "refusal", "exposure", "query");
    const Setup setup{.settings = GENERATE("", "launch_fallback.mode=always"),
                      .loader = Loader::current};
    same_as_bare(setup, [&](App& app) {
        ze_module_handle_t module =
            app.build(build_spirv({.kernels = {{"spilling", mixed_arguments()}},
                                   .variable = "table",
                                   .variable_is_constant = true}));
        ze_kernel_handle_t kernel = app.kernel(module, "spilling");
        std::size_t local = 16;
        for (std::size_t value : {0x1111, 0x2222, 0x3333, 0x4444}) {
            std::array<void*, 3> arguments{&value, &local, &value};
            check(app.ze.launch_with_arguments(app.list, kernel, one_group, {64, 1, 1},
                                               arguments.data(), nullptr, nullptr, 0, nullptr));
        }
        if (then == "refusal") {
            app.script.before_call = [is_first = !std::getenv("ZESHIM_DISABLE")](
                                         std::string_view) mutable {
                return std::exchange(is_first, false) ? ZE_RESULT_ERROR_UNKNOWN : ZE_RESULT_SUCCESS;
            };
            return check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        }
        if (then == "short value") check(app.ze.set_argument(kernel, 2, 1, &local));
        if (then == "exposure") {
            void* address = nullptr;
            Dim3 size{};
            check(app.ze.module_global(module, "table", nullptr, &address));
            check(app.ze.suggest_group_size(kernel, 64, 1, 1, size.data(), &size[1], &size[2]));
            check(app.ze.set_argument(kernel, 0, sizeof local, &local));
        }
        if (then == "query") {
            Allocation buffer;
            std::uint32_t count = 1;
            check(app.ze.kernel_allocations(kernel, &count, &buffer));
            CHECK(buffer.base == 0x4444);
        }
        app.launch(kernel, 1024);
    });
}

TEST_CASE("a rebuild that the driver will not load leaves the original, and a note") {
    const std::string_view refused = GENERATE("zeModuleCreate", "zeKernelCreate");
    const Run run = scenario({}, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.script.before_call = [&](std::string_view call) {
            return call == refused ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY : ZE_RESULT_SUCCESS;
        };
        app.launch(kernel);
        app.script.before_call = nullptr;
        app.launch(kernel);
    });
    CHECK(run.log.launches("spilling").sum("fallback_launches") == 2);
    CHECK(run.notes("rebuild_unused").only().number("error_code") ==
          ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
}

TEST_CASE("a cooperative launch of too many groups for the large build runs on the original") {
    scenario({.profile = GENERATE(Profile::old, Profile::current)}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        check(app.ze.set_group_size(kernel, 64, 1, 1));
        const CooperativeDesc desc;
        for (const ze_group_count_t& count : {fits_large, fits_original}) {
            check(app.ze.launch_cooperative(app.list, kernel, &count, nullptr, 0, nullptr));
            check(app.ze.launch_with_parameters(app.list, kernel, &count, &desc, nullptr, 0,
                                                nullptr));
        }
        CHECK(app.ran() == Strings{"spilling/256", "spilling/256", "spilling/128", "spilling/128"});
    });
}

TEST_CASE("a plain launch that is sized by the cooperative query keeps all groups resident") {
    scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        check(app.ze.set_group_size(kernel, 64, 1, 1));
        check(app.ze.launch(app.list, kernel, &fits_original, nullptr, 0, nullptr));
        std::uint32_t most = 0;
        check(app.ze.suggest_cooperative(kernel, &most));
        for (const ze_group_count_t count : {fits_large, {most, 1, 1}, {most + 1, 1, 1}}) {
            check(app.ze.launch(app.list, kernel, &count, nullptr, 0, nullptr));
        }
        CHECK(app.ran() == Strings{"spilling/256", "spilling/256", "spilling/128", "spilling/256"});
    });
}

TEST_CASE("a launch that runs out of memory is made again only where nothing was submitted") {
    scenario({}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const auto launch_failing_once = [&](ze_command_list_handle_t list) {
            app.script.before_call = [failed = false](std::string_view) mutable {
                return std::exchange(failed, true) ? ZE_RESULT_SUCCESS
                                                   : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
            };
            return app.ze.launch(list, kernel, &one_group, nullptr, 0, nullptr);
        };
        CHECK(launch_failing_once(app.regular_list()) == ZE_RESULT_SUCCESS);
        CHECK(launch_failing_once(app.list) == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    });
}

TEST_CASE("every launch call picks the build that fits") {
    const std::uint32_t items = GENERATE(512, 1024);
    const Setup setup{.loader = Loader::current,
                      .profile = GENERATE(Profile::old, Profile::current)};
    const Run run = scenario(setup, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const std::uint32_t launches = 1;
        std::size_t value = 8;
        std::array<void*, 3> arguments{&value, &value, &value};
        check(app.ze.launch_with_arguments(app.list, kernel, one_group, {items, 1, 1},
                                           arguments.data(), nullptr, nullptr, 0, nullptr));
        check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
        check(app.ze.launch_cooperative(app.list, kernel, &one_group, nullptr, 0, nullptr));
        check(app.ze.launch_indirect(app.list, kernel, &one_group, nullptr, 0, nullptr));
        check(app.ze.launch_multiple(app.list, 1, &kernel, &launches, &one_group, nullptr, 0,
                                     nullptr));
        check(app.ze.launch_with_parameters(app.list, kernel, &one_group, nullptr, nullptr, 0,
                                            nullptr));
        CHECK(app.ran() == Strings(6, items == 512 ? "spilling/256" : "spilling/128"));
        for (const Launch& launch : app.record.launches) {
            CHECK(launch.state.group[0] == items);
            CHECK(launch.state.arguments[2] == bytes_of(8));
        }
    });
    CHECK(run.log.launches("spilling").sum("launches") == 6);
}

TEST_CASE("a launch of several kernels leaves the application's array as it was") {
    scenario({}, [](App& app) {
        std::array kernels{app.mixed_kernel(), app.mixed_kernel("healthy"), app.mixed_kernel()};
        const auto before = kernels;
        const std::array counts{one_group, one_group, one_group};
        const std::uint32_t launches = 3;
        check(app.ze.set_group_size(kernels[0], 1024, 1, 1));
        check(app.ze.launch_multiple(app.list, 3, kernels.data(), &launches, counts.data(), nullptr,
                                     0, nullptr));
        CHECK(app.ran() == Strings{"spilling/128", "healthy/128", "spilling/256"});
        CHECK(kernels == before);
    });
}

TEST_CASE("a mutable command can grow to the original's limits") {
    scenario({.loader = Loader::current}, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        MutableList list(app);
        const MutableGroupSize by_default{.command = list.add(kernel, 0), .size = {1024, 1, 1}};
        const MutableGroupSize size{{structure::mutable_group_size, &by_default},
                                    list.add(kernel, may_change::group_size),
                                    {1024, 1, 1}};
        const MutableGroupCount count{{structure::mutable_group_count, &size},
                                      list.add(kernel, may_change::group_count, true),
                                      &fits_original};
        check(app.ze.launch(list.list, kernel, &one_group, nullptr, 0, nullptr));
        list.update_and_execute(&count);
        CHECK(app.ran() == Strings{"spilling/128", "spilling/128", "spilling/128", "spilling/256"});
    });
}

TEST_CASE("a mutable command of which only arguments change runs the large build") {
    scenario({.loader = Loader::current}, [](App& app) {
        MutableList list(app);
        const int value = 42;
        const MutableArgument change{.command = list.add(app.mixed_kernel(), may_change::arguments),
                                     .index = 2,
                                     .size = sizeof value,
                                     .value = &value};
        list.update_and_execute(&change);
        CHECK(app.ran() == Strings{"spilling/256"});
        CHECK(app.record.launches.at(0).state.arguments[2] == bytes_of(value));
    });
}

TEST_CASE("a mutable command can change to a rebuilt kernel and then grow") {
    same_as_bare({.loader = Loader::current}, [](App& app) {
        std::array kernels{app.mixed_kernel("healthy"), app.mixed_kernel()};
        MutableList list(app);
        const ChainedWord desc{{structure::mutable_command_id},
                               may_change::kernel | may_change::group_size};
        MutableGroupSize size{.size = {1024, 1, 1}};
        check(app.ze.next_command_id_for(list.list, &desc, 2, kernels.data(), &size.command));
        check(app.ze.launch(list.list, kernels[0], &one_group, nullptr, 0, nullptr));
        check(app.ze.list_close(list.list));
        check(app.ze.update_kernels(list.list, 1, &size.command, &kernels[1]));
        list.update_and_execute(&size);
    });
}

TEST_CASE("mutable commands that are fetched by extension address are followed") {
    const Setup setup{.loader = Loader::current,
                      .profile = Profile::extension_only,
                      .drivers = GENERATE(1, 2),
                      .env = {{"ZE_ENABLE_LOADER_INTERCEPT", GENERATE("0", "1")}}};
    scenario(setup, [&](App& first) {
        App app(first.ze, first.loader, setup.drivers - 1);
        void* address = nullptr;
        for (const App* each : {&first, &app}) {
            check(app.ze.extension_address(each->driver, "zeCommandListGetNextCommandIdExp",
                                           &address));
        }
        ze_kernel_handle_t kernel = app.mixed_kernel();
        MutableList list(app);
        // The driver's own functions take the handles that it made.
        void* raw_list = nullptr;
        check(reinterpret_cast<decltype(&zelLoaderTranslateHandle)>(
            dlsym(app.loader, "zelLoaderTranslateHandle"))(ZEL_HANDLE_COMMAND_LIST, list.list,
                                                           &raw_list));
        const ChainedWord desc{{structure::mutable_command_id}, may_change::group_size};
        MutableGroupSize size{.size = {1024, 1, 1}};
        check(reinterpret_cast<decltype(app.ze.next_command_id)>(address)(
            static_cast<ze_command_list_handle_t>(raw_list), &desc, &size.command));
        for (int i = 0; i < 2; ++i)
            check(app.ze.launch(list.list, kernel, &one_group, nullptr, 0, nullptr));
        list.update_and_execute(&size);
        CHECK(app.ran() == Strings{"spilling/128", "spilling/256"});
    });
}

TEST_CASE("a list or command id that is dropped leaves no trace on the next") {
    const Setup setup{.loader = Loader::current,
                      .prepare = [](Script& script) { script.reuse_addresses = true; }};
    scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const MutableList dropped(app);
        const ChainedWord desc{{structure::mutable_command_id}};
        std::uint64_t id = 0;
        check(app.ze.next_command_id(dropped.list, &desc, &id));
        app.destroy(dropped.list);
        app.list = app.immediate_list();
        app.launch(kernel);
        CHECK(app.ran() == Strings{"spilling/256"});
    });
}

}  // namespace zeshim::test
