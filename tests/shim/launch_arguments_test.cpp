#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <latch>
#include <thread>

#include "tests/shim/random.hpp"
#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

constexpr const char* call_name = "zeCommandListAppendLaunchKernelWithArguments";
using LaunchCall = decltype(Api::launch_with_arguments);

struct Situation {
    Loader loader;
    Profile profile;
    std::string path;
};

Situation any_situation() {
    return GENERATE(Situation{Loader::system, Profile::old, "emulated"},
                    Situation{Loader::current, Profile::old, "emulated"},
                    Situation{Loader::current, Profile::extension_only, "extension"},
                    Situation{Loader::current, Profile::current, "native"});
}

LaunchCall by_extension_address(App& app) {
    void* address = nullptr;
    app.ze.extension_address(app.driver, call_name, &address);
    return reinterpret_cast<LaunchCall>(address);
}

template <typename Handle>
Handle raw(App& app, int handle_type, Handle handle) {
    const auto translate = reinterpret_cast<ze_result_t (*)(int, void*, void**)>(
        dlsym(app.loader, "zelLoaderTranslateHandle"));
    void* translated = nullptr;
    check(translate(handle_type, handle, &translated));
    return static_cast<Handle>(translated);
}

// One launch of a kernel from mixed_module().
struct Call {
    ze_result_t operator()(LaunchCall call) {
        REQUIRE(call != nullptr);
        return unchecked(call);
    }

    ze_result_t unchecked(LaunchCall call) {
        std::array<void*, 3> arguments{&buffer, &local_bytes, &value};
        return call(list, kernel, count, group, arguments.data(), chain, signal,
                    wait == nullptr ? 0 : 1, &wait);
    }

    ze_command_list_handle_t list;
    ze_kernel_handle_t kernel;
    int value = 7;
    Dim3 group{16, 2, 2};
    ze_group_count_t count{3, 2, 1};
    std::uint64_t buffer = 0xabc000;
    std::size_t local_bytes = 384;
    const void* chain = nullptr;
    ze_event_handle_t signal = nullptr;
    ze_event_handle_t wait = nullptr;
};

void expect_default_call(const Launch& launch) {
    const Call sent{};
    CHECK(launch.state.group == sent.group);
    CHECK(launch.count == Dim3{3, 2, 1});
    CHECK(launch.state.arguments ==
          std::vector{bytes_of(sent.buffer), bytes_of(sent.local_bytes), bytes_of(sent.value)});
}

std::string path_for(const Records& log) {
    return log.of_type("launch_path").where("call", call_name).only().text("path");
}

Type random_value(Random& random, int depth) {
    Type scalar = random.one_in(3) ? Type{Type::real, 2U << random.below(3)}
                                   : Type{Type::integer, 1U << random.below(4)};
    const std::uint32_t shape = random.below(depth > 2 ? 2 : 4);
    if (shape == 0) return scalar;
    if (shape == 1) return {Type::vector, random.pick<std::uint32_t>({2, 3, 4, 8, 16}), {scalar}};
    if (shape == 2 && depth > 0)
        return {Type::array, 1 + random.below(3), {random_value(random, depth + 1)}};
    Type record{random.one_in(4) ? Type::packed_record : Type::record};
    for (std::uint32_t left = 1 + random.below(3); left != 0; --left) {
        record.members.push_back(random_value(random, depth + 1));
    }
    return record;
}

std::vector<Type> random_signature(Random& random) {
    std::vector<Type> signature(random.below(9));
    for (Type& type : signature) {
        type = random.one_in(2)
                   ? random_value(random, 0)
                   : Type{random.pick({Type::buffer, Type::local, Type::image, Type::sampler})};
    }
    return signature;
}

// Reading past the copy faults.
void* copy_at_page_end(const Bytes& value) {
    const std::size_t page = sysconf(_SC_PAGESIZE);
    const std::size_t room = Type::round_up(value.size(), page);
    auto* start = static_cast<std::uint8_t*>(
        mmap(nullptr, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(start + room, page, PROT_NONE);
    return std::memcpy(start + room - value.size(), value.data(), value.size());
}

void launch_with_random_values(App& app, ze_kernel_handle_t kernel,
                               const std::vector<Type>& signature, Random& random) {
    std::vector<Bytes> expected;
    std::vector<void*> arguments;
    for (const Type& type : signature) {
        const bool null_buffer = type.kind == Type::buffer && random.one_in(3);
        Bytes& value = expected.emplace_back(type.size());
        for (std::uint8_t& byte : value) byte = null_buffer ? 0 : random.below(256);
        if (type.kind == Type::local) value = bytes_of(std::size_t{1} + random.below(4096));
        arguments.push_back(null_buffer && random.one_in(2) ? nullptr : copy_at_page_end(value));
    }
    check(app.ze.launch_with_arguments(app.list, kernel, one_group,
                                       {random.pick<std::uint32_t>({64, 1024}), 1, 1},
                                       arguments.data(), nullptr, nullptr, 0, nullptr));
    CHECK(app.record.launches.back().state.arguments == expected);
}

}  // namespace

TEST_CASE("a launch with arguments works in every situation, by every route") {
    const Situation situation = any_situation();
    const Setup setup{.loader = situation.loader,
                      .profile = situation.profile,
                      .route = GENERATE(Route::link, Route::symbol, Route::table),
                      .drivers = GENERATE(1, 2)};
    // The system loader's tables end before this call.
    const bool extension =
        GENERATE(false, true) || (setup.route == Route::table && setup.loader == Loader::system);
    CAPTURE(setup.loader, setup.profile, setup.route, setup.drivers, extension);
    const Run run = scenario(setup, [&](App& app) {
        check(Call{app.list, app.mixed_kernel()}(extension ? by_extension_address(app)
                                                           : app.ze.launch_with_arguments));
        REQUIRE(app.ran() == Strings{"spilling/256"});
        expect_default_call(app.record.launches[0]);
        CHECK((app.record.calls[call_name] == 0) == (situation.path == "emulated"));
    });
    CHECK(path_for(run.log.where("driver_version", "1.3.30000")) == situation.path);
    CHECK(run.log.launches("spilling").sum("launches") == 1);
    CHECK(run.log.launches("spilling").sum("emulated_launches") ==
          (situation.path == "emulated" ? 1 : 0));
}

TEST_CASE("the extension function takes wrapped and raw handles") {
    const Setup setup{.settings = GENERATE("", "launch_fallback.mode=always"),
                      .loader = GENERATE(Loader::system, Loader::current),
                      .profile = GENERATE(Profile::old, Profile::extension_only),
                      .drivers = 2,
                      .env = {{"ZE_ENABLE_LOADER_DRIVER_DDI_PATH", "0"}}};
    const bool unwrap = GENERATE(false, true);
    CAPTURE(setup.settings, setup.loader, setup.profile, unwrap);
    scenario(setup, [&](App& app) {
        enum { list_type = 4, event_type = 7, kernel_type = 11 };
        ze_event_handle_t done = app.event();
        Call call{
            .list = app.list, .kernel = app.mixed_kernel(), .signal = done, .wait = app.event()};
        check(app.ze.event_signal(call.wait));
        REQUIRE(raw(app, kernel_type, call.kernel) != call.kernel);
        if (unwrap) {
            call = {.list = raw(app, list_type, call.list),
                    .kernel = raw(app, kernel_type, call.kernel),
                    .signal = raw(app, event_type, done),
                    .wait = raw(app, event_type, call.wait)};
        }
        check(call(by_extension_address(app)));
        check(app.ze.event_status(done));
        call.group = {1024, 1, 1};
        call.signal = nullptr;
        check(call(by_extension_address(app)));
        REQUIRE(app.ran() == Strings{"spilling/256", "spilling/128"});
        expect_default_call(app.record.launches[0]);
    });
}

TEST_CASE("each driver gets its own launch path") {
    const Setup setup{.loader = Loader::current, .drivers = 2, .prepare = [](Script& script) {
                          if (script.driver_build % 2 == 1) script.profile = Profile::old;
                      }};
    const Run run = scenario(setup, [](App& first) {
        App second(first.ze, first.loader, 1);
        for (App* app : {&first, &second, &first, &second}) {
            check(Call{app->list, app->mixed_kernel()}(app->ze.launch_with_arguments));
            expect_default_call(app->record.launches.back());
        }
    });
    CHECK(path_for(run.log.where("driver_version", "1.3.30000")) == "native");
    CHECK(path_for(run.log.where("driver_version", "1.3.30001")) == "emulated");
}

TEST_CASE("the mode 'always' emulates on a driver that has the call") {
    const Run run = scenario(
        {.settings = "launch_fallback.mode=always", .loader = Loader::current}, [](App& app) {
            check(Call{app.list, app.mixed_kernel()}(app.ze.launch_with_arguments));
            expect_default_call(app.record.launches.at(0));
            CHECK(app.record.calls[call_name] == 0);
        });
    CHECK(path_for(run.log) == "emulated");
}

TEST_CASE("with the fallback off or in observe mode, the application sees the bare stack") {
    const Situation situation = any_situation();
    const Setup setup{.settings = GENERATE("launch_fallback.mode=off", "mode=observe"),
                      .loader = situation.loader,
                      .profile = situation.profile,
                      .route = Route::symbol};
    CAPTURE(setup.settings, setup.loader, setup.profile);
    same_as_bare(setup, [](App& app) {
        for (const LaunchCall call : {app.ze.launch_with_arguments, by_extension_address(app)}) {
            app.transcript +=
                call == nullptr ? "absent\n"
                                : fmt::format("{:#x}\n", +Call{app.list, app.mixed_kernel()}(call));
        }
    });
}

TEST_CASE("a call that was offered before a rule for the device applied works") {
    const Situation situation = any_situation();
    const std::string setting = GENERATE("launch_fallback.mode = 'off'", "mode = 'observe'");
    const bool by_extension_first = GENERATE(true, false);
    CAPTURE(setting, situation.loader, situation.profile, by_extension_first);
    const Setup setup{.config = "[[rule]]\nmatch.device = ['dg2', 'bmg']\n" + setting,
                      .loader = situation.loader,
                      .profile = situation.profile,
                      .route = Route::symbol};
    scenario(setup, [&](App& app) {
        // A loader's own call, over a driver that lacks it, is refused as it is without the shim.
        const bool loader_refuses =
            situation.loader == Loader::current && situation.profile != Profile::current;
        for (const bool by_extension : {by_extension_first, !by_extension_first}) {
            const ze_result_t result = Call{app.list, app.mixed_kernel()}(
                by_extension ? by_extension_address(app) : app.ze.launch_with_arguments);
            if (by_extension || !loader_refuses) CHECK(result == ZE_RESULT_SUCCESS);
        }
        CHECK(app.record.launches.back().state.arguments.at(2) == bytes_of(7));
    });
}

TEST_CASE("a call that a weak symbol found works, even with the fallback off") {
    scenario({.settings = "launch_fallback.mode=off", .profile = Profile::old}, [](App& app) {
        // dlsym hides the export then, but the dynamic linker binds to it. This asks as that does.
        const auto plain_dlsym = reinterpret_cast<decltype(&dlsym)>(
            dlvsym(dlopen("libc.so.6", RTLD_NOW), "dlsym", "GLIBC_2.2.5"));
        const auto call = reinterpret_cast<LaunchCall>(plain_dlsym(RTLD_DEFAULT, call_name));
        CHECK(Call{app.list, app.mixed_kernel()}(call) == ZE_RESULT_SUCCESS);
    });
}

TEST_CASE("with the fallback off, a refused call leaves a rebuilt kernel as it was") {
    const Setup setup{.settings = "launch_fallback.mode=off",
                      .loader = Loader::current,
                      .profile = GENERATE(Profile::old, Profile::extension_only)};
    same_as_bare(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        const LaunchCall launch = app.ze.launch_with_arguments;
        app.transcript += fmt::format(
            "{:#x} {:#x}\n", +Call{app.list, kernel}(launch),
            +launch(app.list, kernel, one_group, {1, 1, 1}, nullptr, nullptr, nullptr, 0, nullptr));
        app.launch(kernel);
    });
}

TEST_CASE("a launch that blocks on an event lets another thread launch the same kernel") {
    const Situation situation = any_situation();
    const std::string name = GENERATE("healthy", "spilling");
    scenario({.loader = situation.loader, .profile = situation.profile}, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel(name);
        Call signalling{.list = app.list, .kernel = kernel, .signal = app.event()};
        Call waiting{.list = app.immediate_list(ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS),
                     .kernel = kernel,
                     .wait = signalling.signal};
        for (int i = 0; i < 2; ++i) check(Call{app.list, kernel}(app.ze.launch_with_arguments));

        // The first append stands for one that waits until the other thread's has been made.
        std::atomic<bool> blocked = false;
        std::atomic<bool> signalled = false;
        bool was_released = false;
        app.script.before_call = [&](std::string_view call) {
            if (call.starts_with("zeCommandListAppend") && !blocked.exchange(true)) {
                was_released = eventually([&] { return signalled.load(); });
            }
            return ZE_RESULT_SUCCESS;
        };
        std::jthread waiter([&] { waiting.unchecked(app.ze.launch_with_arguments); });
        REQUIRE(eventually([&] { return blocked.load(); }));
        check(signalling(app.ze.launch_with_arguments));
        signalled = true;
        waiter.join();
        app.script.before_call = nullptr;
        CHECK(was_released);
        CHECK(app.ran().size() == 4);
    });
}

TEST_CASE("the emulation is exact for random signatures, and reads nothing past a value") {
    const bool native = GENERATE(false, true);
    const Setup setup{.settings = "launch_fallback.mode=always",
                      .profile = GENERATE(Profile::old, Profile::current)};
    scenario(setup, [&](App& app) {
        for (std::uint64_t seed = 1; seed <= 100; seed += SAMPLE_STRIDE) {
            CAPTURE(native, setup.profile, seed);
            Random random(seed);
            const KernelSpec spec{seed % 2 == 0 ? "spilling" : "healthy", random_signature(random)};
            Bytes code = build_spirv({{spec}});
            if (native) code = app.native_binary(app.build(code));
            ze_kernel_handle_t kernel = app.kernel(app.build(code), spec.name);
            for (int i = 0; i < 3; ++i)
                launch_with_random_values(app, kernel, spec.arguments, random);
        }
    });
}

TEST_CASE("events pass through and the whole chain is read") {
    const Situation situation = any_situation();
    scenario({.loader = situation.loader, .profile = situation.profile}, [](App& app) {
        const CooperativeDesc last;
        const CooperativeDesc first{{structure::cooperative, &last}, 0};
        Call call{.list = app.list,
                  .kernel = app.mixed_kernel(),
                  .count = {100, 1, 1},
                  .chain = &first,
                  .signal = app.event(),
                  .wait = app.event()};
        check(call(app.ze.launch_with_arguments));
        CHECK(app.ran().empty());
        CHECK(app.ze.event_status(call.signal) == ZE_RESULT_NOT_READY);
        check(app.ze.event_signal(call.wait));
        check(app.ze.event_status(call.signal));
        REQUIRE(app.ran() == Strings{"spilling/128"});
        CHECK(app.record.launches[0].cooperative);
    });
}

TEST_CASE("bad input gets the native call's code and appends nothing") {
    const Setup setup{.settings = GENERATE("", "launch_fallback.mode=always"),
                      .loader = Loader::current};
    const std::string name = GENERATE("healthy", "spilling");
    same_as_bare(setup, [&](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel(name);
        const Chained unknown{0x7777};
        const CooperativeDesc before_unknown{{structure::cooperative, &unknown}};
        const LaunchCall launch = app.ze.launch_with_arguments;
        const auto parameters = app.ze.launch_with_parameters;
        for (const ze_result_t result :
             {Call{app.list, nullptr}(launch),
              Call{.list = app.list, .kernel = kernel, .group = {0, 1, 1}}(launch),
              Call{.list = app.list, .kernel = kernel, .group = {64, 64, 1}}(launch),
              Call{.list = app.list, .kernel = kernel, .chain = &before_unknown}(launch),
              launch(app.list, kernel, one_group, {1, 1, 1}, nullptr, nullptr, nullptr, 0, nullptr),
              launch(app.list, kernel, one_group, {0, 1, 1}, nullptr, nullptr, nullptr, 0, nullptr),
              parameters(app.list, nullptr, &one_group, nullptr, nullptr, 0, nullptr),
              parameters(app.list, kernel, nullptr, nullptr, nullptr, 0, nullptr),
              parameters(app.list, kernel, &one_group, &unknown, nullptr, 0, nullptr),
              parameters(app.list, kernel, &one_group, nullptr, nullptr, 1, nullptr),
              Call{.list = app.list, .kernel = kernel, .local_bytes = 1 << 20}(launch)}) {
            CHECK(result != ZE_RESULT_SUCCESS);
            app.transcript += fmt::format("{:#x}\n", +result);
        }
    });
}

TEST_CASE("a signature that cannot be known is refused with a logged reason") {
    const bool from_binary = GENERATE(false, true);
    // The cache would know the binary's source.
    const Run run =
        scenario({.settings = "cache.enabled=false", .profile = Profile::old}, [&](App& app) {
            app.script.binaries_hold_arguments = false;
            const Bytes code =
                from_binary
                    ? app.native_binary(app.build(mixed_module()))
                    : build_spirv({{{"healthy", {{Type::buffer}, {Type::local}, {Type::opaque}}}}});
            Call call{app.list, app.kernel(app.build(code), "healthy")};
            for (int i = 0; i < 3; ++i)
                CHECK(call(app.ze.launch_with_arguments) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
            CHECK(app.ran().empty());
        });
    CHECK(run.notes("launch_unsupported").only().text("name") == "healthy");
}

TEST_CASE("the driver's argument sizes are the last resort, and never pass for local memory") {
    const Setup setup{.settings = "launch_fallback.mode=always\ncache.enabled=false",
                      .prepare = [](Script& script) {
                          script.binaries_hold_spirv = script.binaries_hold_arguments = false;
                      }};
    scenario(setup, [](App& app) {
        const KernelSpec plain{"plain", {{Type::buffer}, {Type::integer, 8}, {Type::integer, 4}}};
        const Bytes code = build_spirv({{plain, {"with_local", mixed_arguments()}}});
        ze_module_handle_t module = app.build(app.native_binary(app.build(code)));
        check(Call{app.list, app.kernel(module, "plain")}(app.ze.launch_with_arguments));
        expect_default_call(app.record.launches.at(0));
        CHECK(Call{app.list, app.kernel(module, "with_local")}(app.ze.launch_with_arguments) ==
              ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    });
}

TEST_CASE("threads that launch one kernel never mix their arguments, from the first call on") {
    constexpr int thread_count = 8;
    constexpr int rounds = 100;
    const Situation situation = any_situation();
    const std::string name = GENERATE("healthy", "spilling");
    const Run run =
        scenario({.loader = situation.loader, .profile = situation.profile}, [&](App& app) {
            ze_kernel_handle_t kernel = app.mixed_kernel(name);
            app.script.before_call = [](std::string_view) {
                std::this_thread::yield();
                return ZE_RESULT_SUCCESS;
            };
            std::latch start(thread_count);
            std::vector<std::jthread> threads;
            for (std::uint32_t id = 1; id <= thread_count; ++id) {
                Call call{app.immediate_list(),
                          kernel,
                          static_cast<int>(id),
                          {128 * id, 1, 1},
                          {id, 1, 1},
                          id,
                          id};
                threads.emplace_back([&, call]() mutable {
                    start.arrive_and_wait();
                    for (int i = 0; i < rounds; ++i) call.unchecked(app.ze.launch_with_arguments);
                });
            }
            threads.clear();
            REQUIRE(app.record.launches.size() == thread_count * rounds);
            for (const Launch& launch : app.record.launches) {
                const std::uint64_t id = launch.count[0];
                REQUIRE(launch.state.group[0] == 128 * id);
                REQUIRE(launch.state.arguments ==
                        std::vector{bytes_of(id), bytes_of(id), bytes_of(launch.count[0])});
            }
        });
    CHECK(path_for(run.log) == situation.path);
    CHECK(run.log.launches(name).sum("launches") == thread_count * rounds);
}

}  // namespace zeshim::test
