#include "base/hash.hpp"
#include "tests/shim/random.hpp"
#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

// Random valid calls. Results and answers go to the transcript, which must not show the shim.
class RandomCalls {
public:
    RandomCalls(App& app, std::uint64_t seed, bool newer_calls)
        : app_(app), random_(seed), newer_calls_(newer_calls), regular_(app.regular_list()) {
        app.script.kernels["spilling_less"] = spills(8192, 1024);
        app.script.kernels["hopeless"] = spills(512, 2048);
        app.script.reuse_addresses = true;
    }

    // No build ends before the step `changeover`, and from then on each ends before the next step.
    void play(int steps, int changeover = -1) {
        app_.workers.hold = changeover >= 0;
        for (int i = 0; i < steps; ++i) {
            if (changeover >= 0 && i >= changeover) app_.finish_searches();
            if (kernels_.empty()) add_kernel();
            (this->*random_.pick(
                        {&RandomCalls::add_kernel, &RandomCalls::destroy_some,
                         &RandomCalls::set_state, &RandomCalls::set_state, &RandomCalls::set_state,
                         &RandomCalls::set_group, &RandomCalls::set_group, &RandomCalls::query,
                         &RandomCalls::launch, &RandomCalls::launch, &RandomCalls::launch}))();
        }
        run_recorded();
    }

private:
    struct Owned {
        ze_kernel_handle_t kernel;
        ze_module_handle_t module;
    };

    void note(std::string_view what, std::uint64_t value) {
        app_.transcript += fmt::format("{} {:#x}\n", what, value);
    }
    // Mostly the last one again, so that what one call leaves behind meets the next.
    const Owned& any_owned() {
        if (current_ >= kernels_.size() || random_.one_in(3))
            current_ = random_.below(kernels_.size());
        return kernels_[current_];
    }
    ze_kernel_handle_t any_kernel() { return any_owned().kernel; }

    Dim3 any_group() {
        return random_.pick<Dim3>(
            {{1, 1, 1}, {64, 1, 1}, {8, 8, 8}, {513, 1, 1}, {32, 32, 1}, {1024, 1, 1}});
    }

    ze_module_handle_t new_module() {
        ModuleSpec spec{.constants = {{1, 8}}, .variable = random_.one_in(5) ? "state" : ""};
        for (const char* name : {"healthy", "spilling", "spilling_less", "hopeless"}) {
            spec.kernels.push_back({.name = name,
                                    .arguments = mixed_arguments(),
                                    .required_simd = random_.one_in(4) ? 32U : 0U});
        }
        ze_module_handle_t module = app_.build(build_spirv(spec), "-g", {{1, random_.below(3)}});
        if (random_.one_in(4)) module = app_.build(app_.native_binary(module));
        return module;
    }

    void add_kernel() {
        ze_module_handle_t module =
            kernels_.empty() || random_.one_in(3) ? new_module() : kernels_.back().module;
        kernels_.push_back({app_.kernel(module, random_.pick({"healthy", "spilling",
                                                              "spilling_less", "hopeless"})),
                            module});
    }

    void destroy_some() {
        const Owned victim = kernels_[random_.below(kernels_.size())];
        const bool whole_module = random_.one_in(3);
        if (whole_module) run_recorded();
        std::erase_if(kernels_, [&](const Owned& owned) {
            const bool goes =
                whole_module ? owned.module == victim.module : owned.kernel == victim.kernel;
            if (goes) app_.destroy(owned.kernel);
            return goes;
        });
        if (whole_module) app_.destroy(victim.module);
    }

    void set_group() {
        const Dim3 group = any_group();
        note("group", app_.ze.set_group_size(any_kernel(), group[0], group[1], group[2]));
    }

    void set_state() {
        ze_kernel_handle_t kernel = any_kernel();
        const std::uint64_t value = random_.below(60'000);
        ze_scheduling_hint_exp_desc_t hint{ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_DESC, nullptr,
                                           1U << value % 3};
        switch (random_.below(9)) {
            case 0:
                return note("buffer",
                            app_.ze.set_argument(kernel, 0, 8, value % 4 == 0 ? nullptr : &value));
            case 1:
                return note("local", app_.ze.set_argument(kernel, 1, value, nullptr));
            case 2:
                return note("value", app_.ze.set_argument(kernel, 2, 4, &value));
            case 3:
                return note("offset", app_.ze.set_global_offset(kernel, value, 1, 2));
            case 4:
                return note("indirect", app_.ze.set_indirect_access(kernel, value % 8));
            case 5:
                return note("cache", app_.ze.set_cache_config(kernel, value % 3));
            case 6:
                return note("short value", app_.ze.set_argument(kernel, 2, value % 3, &value));
            case 7:
                return note("buffer of any size", app_.ze.set_argument(kernel, 0, value, &value));
            default:
                return note("hint", app_.ze.set_scheduling_hint(kernel, &hint));
        }
    }

    void query_module(ze_module_handle_t module) {
        ze_module_properties_t properties{ZE_STRUCTURE_TYPE_MODULE_PROPERTIES};
        std::uint32_t count = 0;
        check(app_.ze.module_properties(module, &properties));
        check(app_.ze.module_kernel_names(module, &count, nullptr));
        note("module flags", properties.flags);
        note("kernels", count);
        note("binary", Hash().add(app_.native_binary(module)).low());
    }

    void query_build(ze_kernel_handle_t kernel) {
        for (const std::uint32_t type :
             {structure::kernel_registers, structure::kernel_max_group}) {
            ChainedWord figure{{type}};
            ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, &figure};
            check(app_.ze.kernel_properties(kernel, &properties));
            note("figure", figure.value);
            note("spill", properties.spillMemSize);
        }
        // Seldom, since the shim heeds it for the rest of the kernel's life.
        if (!random_.one_in(8)) return;
        std::uint32_t groups = 0;
        check(app_.ze.suggest_cooperative(kernel, &groups));
        note("cooperative groups", groups);
    }

    // Every query but the suggested group size, which is advice.
    void query() {
        const auto [kernel, module] = any_owned();
        ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
        check(app_.ze.kernel_properties(kernel, &properties));
        for (const std::uint32_t answer :
             {properties.numKernelArgs, properties.requiredGroupSizeX,
              properties.requiredSubgroupSize, properties.maxNumSubgroups,
              properties.maxSubgroupSize, properties.localMemSize, properties.privateMemSize}) {
            note("property", answer);
        }
        std::uint32_t access = 0;
        check(app_.ze.get_indirect_access(kernel, &access));
        note("access", access);
        std::array<char, 32> name{};
        std::size_t size = name.size();
        check(app_.ze.kernel_name(kernel, &size, name.data()));
        note(name.data(), size);
        if (newer_calls_) {
            Allocation buffer;
            std::uint32_t count = 1;
            check(app_.ze.kernel_allocations(kernel, &count, &buffer));
            note("buffer", buffer.base);
        }
        query_module(module);
        query_build(kernel);
    }

    ze_result_t launch_on(ze_command_list_handle_t list, ze_event_handle_t signal) {
        ze_kernel_handle_t kernel = any_kernel();
        const ze_group_count_t count{1 + random_.below(8), 1, 1};
        const CooperativeDesc desc{.cooperative = random_.one_in(2)};
        std::size_t value = random_.below(1000);
        std::array<void*, 3> arguments{&value, &value, &value};
        switch (random_.below(newer_calls_ ? 5 : 3)) {
            case 0:
                return app_.ze.launch(list, kernel, &count, signal, 0, nullptr);
            case 1:
                return app_.ze.launch_indirect(list, kernel, &one_group, signal, 0, nullptr);
            case 2:
                return app_.ze.launch_cooperative(list, kernel, &count, signal, 0, nullptr);
            case 3:
                return app_.ze.launch_with_parameters(list, kernel, &count, &desc, signal, 0,
                                                      nullptr);
            default:
                return app_.ze.launch_with_arguments(list, kernel, count, any_group(),
                                                     arguments.data(), &desc, signal, 0, nullptr);
        }
    }

    // As a loop in a program does: only the values change.
    void launch_repeatedly() {
        ze_kernel_handle_t kernel = any_kernel();
        const Dim3 group = any_group();
        std::size_t local = random_.below(1000);
        for (std::uint32_t left = random_.below(5); left != 0; --left) {
            std::size_t value = random_.one_in(4) ? 0 : random_.below(1 << 30);
            std::array<void*, 3> arguments{random_.one_in(4) ? nullptr : &value, &local, &value};
            note("repeat",
                 app_.ze.launch_with_arguments(app_.list, kernel, one_group, group,
                                               arguments.data(), nullptr, nullptr, 0, nullptr));
            if (random_.one_in(6)) ++local;
        }
    }

    void launch() {
        if (newer_calls_ && random_.one_in(4)) return launch_repeatedly();
        if (random_.one_in(3)) return note("record", launch_on(regular_, nullptr));
        if (!random_.one_in(3)) return note("launch", launch_on(app_.list, nullptr));
        ze_event_handle_t event =
            app_.event(random_.one_in(2) ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0);
        note("signalling launch", launch_on(app_.list, event));
        note("event", app_.ze.event_status(event));
        app_.destroy(event);
    }

    void run_recorded() {
        for (std::uint32_t left = 1 + random_.below(2); left != 0; --left) app_.execute(regular_);
        check(app_.ze.list_reset(regular_));
    }

    App& app_;
    Random random_;
    bool newer_calls_;
    ze_command_list_handle_t regular_;
    std::vector<Owned> kernels_;
    std::size_t current_ = 0;
};

Setup random_setup(std::uint64_t seed) {
    const bool current = seed % 3 != 0;
    return {.settings = fmt::format("timing.enabled={}\nlaunch_fallback.mode={}", seed % 2 == 0,
                                    seed % 3 == 1 ? "always" : "auto"),
            .loader = current ? Loader::current : Loader::system,
            .profile = current ? Profile::current : Profile::old,
            .route = static_cast<Route>(seed / 3 % 3),
            .drivers = seed % 5 == 0 ? 2 : 1};
}

}  // namespace

TEST_CASE("for random calls the answers and the launches are the same with the shim as without") {
    constexpr std::uint64_t seeds = SAMPLE_STRIDE == 1 ? 36 : 9;
    std::uint64_t rebuilt = 0;
    std::uint64_t sent_back = 0;
    for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
        const Setup setup = random_setup(seed);
        CAPTURE(seed);
        const Run run = same_as_bare(setup, [&](App& app) {
            RandomCalls(app, seed, setup.loader == Loader::current).play(300);
        });
        rebuilt += run.log.of_type("launches").sum("rebuilt_launches");
        sent_back += run.log.of_type("launches").sum("fallback_launches");
    }
    CHECK(rebuilt > 100 * seeds / 36);
    CHECK(sent_back > 50 * seeds / 36);
}

TEST_CASE("they are the same at whichever call the launches change over") {
    constexpr int steps = 60;
    const std::uint64_t seed = GENERATE(2, 6);
    Setup setup = random_setup(seed);
    setup.settings += "\nrebuild.wait=never";
    std::vector<std::uint64_t> rebuilt;
    for (int changeover = 0; changeover < steps; changeover += SAMPLE_STRIDE) {
        CAPTURE(seed, changeover);
        const Run run = same_as_bare(setup, [&](App& app) {
            RandomCalls(app, seed, setup.loader == Loader::current).play(steps, changeover);
        });
        rebuilt.push_back(run.log.of_type("launches").sum("rebuilt_launches"));
    }
    CHECK(rebuilt.front() > rebuilt.back() + 2);
}

}  // namespace zeshim::test
