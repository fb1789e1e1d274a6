// Intel's extension by which a list's variables stand in for a launch's arguments and sizes.

#include <dlfcn.h>

#include "tests/shim/scenario.hpp"

namespace zeshim::test {
namespace {

template <typename Signature>
Signature* extension(App& app, const char* name) {
    void* address = nullptr;
    check(app.ze.extension_address(app.driver, name, &address));
    return reinterpret_cast<Signature*>(address);
}

// The launches after the first bring their values to the rebuild alone.
ze_kernel_handle_t kernel_after_launches_with_arguments(App& app) {
    ze_kernel_handle_t kernel = app.mixed_kernel();
    std::size_t local_bytes = 16;
    for (int value = 1; value <= 3; ++value) {
        std::array<void*, 3> arguments{nullptr, &local_bytes, &value};
        check(app.ze.launch_with_arguments(app.list, kernel, one_group, {64, 1, 1},
                                           arguments.data(), nullptr, nullptr, 0, nullptr));
    }
    return kernel;
}

}  // namespace

TEST_CASE("a launch with a variable group count has the kernel's latest arguments") {
    const Run run = same_as_bare({.loader = Loader::current}, [](App& app) {
        ze_kernel_handle_t kernel = kernel_after_launches_with_arguments(app);
        check(extension<decltype(zexCommandListAppendVariableLaunchKernel)>(
            app, "zexCommandListAppendVariableLaunchKernel")(app.list, kernel, &one_group, nullptr,
                                                             0, nullptr));
        app.launch(kernel);
    });
    CHECK(run.log.launches("spilling").sum("launches") == 5);
    CHECK(run.log.launches("spilling").sum("rebuilt_launches") == 4);
}

TEST_CASE("a variable that is set on a kernel reaches its later launches") {
    enum class Setter : std::uint8_t { argument, argument_by_dlsym, group_size };
    const Setter setter = GENERATE(Setter::argument, Setter::argument_by_dlsym, Setter::group_size);
    const Run run = same_as_bare({.loader = Loader::current}, [&](App& app) {
        ze_kernel_handle_t kernel = kernel_after_launches_with_arguments(app);
        using SetArgument = decltype(zexKernelSetArgumentVariable);
        const char* const name = "zexKernelSetArgumentVariable";
        const std::uint64_t buffer = 0x1000;
        const Dim3 group{32, 2, 1};
        if (setter == Setter::argument) {
            check(extension<SetArgument>(app, name)(kernel, 0, &buffer));
        } else if (setter == Setter::argument_by_dlsym) {
            void* const exported = dlsym(dlopen(ZESHIM_FAKE_DRIVER, RTLD_NOW), name);
            check(reinterpret_cast<SetArgument*>(exported)(kernel, 0, &buffer));
        } else {
            check(extension<decltype(zexKernelSetVariableGroupSize)>(
                app, "zexKernelSetVariableGroupSize")(kernel, &group));
        }
        check(app.ze.launch(app.list, kernel, &one_group, nullptr, 0, nullptr));
    });
    CHECK(contains(run.notes("rebuild_unused").only().text("detail"), "a variable of a list's"));
}

}  // namespace zeshim::test
