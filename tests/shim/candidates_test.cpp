// The candidates that change more than registers: a narrower SIMD width, and private arrays in
// local memory.

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

Setup narrowing(std::uint32_t large_spill, std::uint32_t narrow_spill) {
    return {.settings = std::string(untuned) + "large_grf.narrow_simd=true",
            .prepare = [=](Script& script) {
                script.kernels["spilling"] = {
                    {.spill = 9000, .simd = 32},
                    {.registers = 256, .spill = large_spill, .simd = 32},
                    {.registers = 256, .required_simd = 16, .spill = narrow_spill}};
            }};
}

// Local memory alone cures this kernel.
Setup moving_arrays(const std::string& settings) {
    return {.settings = "private_to_slm.enabled=true\nrebuild.min_occupancy=0\n" + settings,
            .prepare = [](Script& script) {
                script.kernels["spilling"] = {{.spill = 4096}, {.with_local_memory = true}};
            }};
}

constexpr std::uint32_t array_words = 64;
constexpr std::uint32_t moved_bytes = 4 * array_words * 64;

Bytes with_private_array() {
    return build_spirv(
        {{{.name = "spilling", .arguments = mixed_arguments(), .private_words = array_words}}});
}

std::string shape(const Launch& launch) {
    return fmt::format("{}/simd{}", launch.registers, launch.simd);
}

}  // namespace

TEST_CASE("a kernel that still spills is narrowed, and all candidates are logged") {
    const Run run = scenario(narrowing(5000, 0), [](App& app) {
        ze_kernel_handle_t kernel = app.mixed_kernel();
        app.launch(kernel);
        app.launch(kernel, 1024);
        CHECK(shape(app.record.launches.at(0)) == "256/simd16");
        CHECK(app.record.launches.at(1).simd == 32);
    });
    CHECK(run.log.kernel("spilling").text("build") == "grf256+simd16");
    const Records tried = run.log.of_type("candidate");
    CHECK((tried.at(0).text("build") == "grf256" && tried.at(0).text("outcome") == "beaten"));
    CHECK((tried.at(1).text("outcome") == "chosen" && tried.at(1).number("spill_bytes") == 0));
}

TEST_CASE("the candidate that spills least is kept") {
    scenario(narrowing(5000, 6000), [](App& app) {
        CHECK(shape(app.run_kernel(mixed_module(), "spilling")) == "256/simd32");
        CHECK(app.workers.compiles == 3);
    });
}

TEST_CASE("narrowing is not tried where it is off, needless or observable") {
    const std::string why = GENERATE("off", "needless", "required", "observed");
    Setup setup = narrowing(why == "needless" ? 0 : 5000, 0);
    if (why == "off") setup.settings = std::string(untuned) + "large_grf.narrow_simd=false";
    scenario(setup, [&](App& app) {
        const KernelSpec spec{.name = "spilling",
                              .required_simd = why == "required" ? 32U : 0U,
                              .reads_simd_width = why == "observed"};
        CHECK(shape(app.run_kernel(build_spirv({{spec}}), "spilling")) == "256/simd32");
        CHECK(app.workers.compiles == 2);
    });
}

TEST_CASE("a group larger than the one that arrays were moved for gets a build of its own") {
    const Run run = scenario(moving_arrays("max_group_size=64"), [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        for (const std::uint32_t items : {64, 65, 16}) app.launch(kernel, items);
        CHECK(app.record.launches.at(0).local_bytes == moved_bytes);
        CHECK(app.record.launches.at(1).local_bytes >= 4 * array_words * 65);
        CHECK(app.record.launches.at(2).local_bytes == moved_bytes);
    });
    CHECK(contains(run.log.kernel("spilling").text("build"), "slm"));
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 3);
}

TEST_CASE("local arguments that leave no room for moved arrays run on the original") {
    Setup setup = moving_arrays("max_group_size=64");
    setup.loader = Loader::current;
    setup.profile = GENERATE(Profile::old, Profile::current);
    scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        for (std::size_t bytes : {1024U, device_local_bytes - moved_bytes + 1, 2048U}) {
            check(app.ze.set_argument(kernel, 1, bytes, nullptr));
            app.launch(kernel);
            CHECK((app.record.launches.back().local_bytes == 0) == (bytes > 2048));
        }
        for (std::size_t bytes : {device_local_bytes, 1024U}) {
            std::array<void*, 3> arguments{nullptr, &bytes, &bytes};
            check(app.ze.launch_with_arguments(app.list, kernel, one_group, {64, 1, 1},
                                               arguments.data(), nullptr, nullptr, 0, nullptr));
            CHECK((app.record.launches.back().local_bytes == 0) == (bytes > 2048));
        }
    });
}

TEST_CASE("a group size is suggested by the build that has room for the local arguments") {
    const Run run = scenario(moving_arrays("max_group_size=64"), [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        Dim3 size{};
        check(app.ze.suggest_group_size(kernel, 4096, 1, 1, size.data(), &size[1], &size[2]));
        CHECK(size[0] == 64);
        check(app.ze.set_argument(kernel, 1, device_local_bytes, nullptr));
        check(app.ze.suggest_group_size(kernel, 4096, 1, 1, size.data(), &size[1], &size[2]));
        CHECK(size[0] == device_group_limit);
    });
    CHECK(run.log.kernel("spilling").number("after_max_group_items") == 64);
}

TEST_CASE("the local memory that a kernel reports leaves out moved arrays") {
    scenario(moving_arrays("max_group_size=64"), [](App& app) {
        ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        app.launch(kernel);
        check(app.ze.kernel_properties(kernel, &properties));
        CHECK(app.record.launches.at(0).local_bytes == moved_bytes);
        CHECK(properties.localMemSize == 0);
    });
}

TEST_CASE("a mutable command whose local arguments may grow does not use moved arrays") {
    Setup setup = moving_arrays("max_group_size=64");
    setup.loader = Loader::current;
    scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        const ChainedWord is_mutable{{structure::mutable_list}};
        const ChainedWord id_desc{{structure::mutable_command_id}, may_change::arguments};
        MutableArgument grow{.index = 1, .size = device_local_bytes};
        const ChainedWord update{{structure::mutable_commands, &grow}};
        app.list = app.regular_list(&is_mutable);
        check(app.ze.next_command_id(app.list, &id_desc, &grow.command));
        app.launch(kernel);
        CHECK(app.ze.update_commands(app.list, &update) == ZE_RESULT_SUCCESS);
    });
}

TEST_CASE("arrays stay private beyond the budget") {
    scenario(moving_arrays("max_group_size=64\nprivate_to_slm.budget_bytes=1024"), [](App& app) {
        CHECK(app.run_kernel(with_private_array(), "spilling").local_bytes == 0);
    });
}

TEST_CASE("without a promise, arrays are moved for the group of each launch") {
    const Run run = scenario(moving_arrays(""), [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        for (const std::uint32_t items : {64, 32, 128, 64}) app.launch(kernel, items);
        CHECK(app.record.launches.at(0).local_bytes == moved_bytes);
        CHECK(app.record.launches.at(1).local_bytes == moved_bytes);
        CHECK(app.record.launches.at(2).local_bytes == 2 * moved_bytes);
        CHECK(app.record.launches.at(3).local_bytes == moved_bytes);
    });
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 4);
}

TEST_CASE("a group that would leave too few threads beside the moved arrays gets smaller ones") {
    Setup setup = moving_arrays("");
    setup.settings = "private_to_slm.enabled=true\nmax_group_size=64";
    scenario(setup, [](App& app) {
        ze_kernel_handle_t kernel = app.kernel(app.build(with_private_array()), "spilling");
        for (const std::uint32_t items : {64, 32}) app.launch(kernel, items);
        CHECK(app.record.launches.at(0).local_bytes == moved_bytes);
        CHECK(app.record.launches.at(1).local_bytes == moved_bytes / 2);
    });
}

TEST_CASE(
    "groups that the best build cannot take get their own, with the same state, cold or warm") {
    const TempDir cache;
    const auto launches = [&] {
        const Strings expected{"128/1024", "256/0", "128/1024", "128/1024", "256/0", "128/1024"};
        const Setup setup{
            .env = {{"ZESHIM_CACHE_DIR", cache.path()}}, .prepare = [](Script& script) {
                script.kernels["spilling"] = {{.spill = 4096},
                                              {.with_flag = "-newspillcost", .spill = 1024},
                                              {.registers = 256}};
            }};
        return same_as_bare(setup, [&](App& app) {
            ze_kernel_handle_t kernel = app.mixed_kernel();
            Strings ran;
            int value = 0;
            for (const std::uint32_t items : {1024, 64, 1024, 1024, 64, 1024}) {
                if (items == 64) check(app.ze.set_argument(kernel, 2, sizeof value, &++value));
                app.launch(kernel, items);
                const Launch& last = app.record.launches.back();
                ran.push_back(fmt::format("{}/{}", last.registers, last.spill));
            }
            const bool is_bare = ran.at(1) == ran.at(0);
            CHECK((is_bare || ran == expected));
        });
    };
    for (const char* lookup : {"miss", "hit"}) {
        const Run run = launches();
        const Json further = run.log.of_type("kernel").where("build", "spillcost").only();
        CHECK((further.number("for_group_items") == 1024 && further.text("cache") == lookup));
        CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 6);
    }
}

}  // namespace zeshim::test
