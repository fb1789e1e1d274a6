#pragma once

#include <fmt/core.h>

#include <catch2/catch_message.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>

#include "tests/fake_driver/client.hpp"
#include "tests/fake_driver/spirv_builder.hpp"
#include "tests/support/log.hpp"
#include "tests/support/process.hpp"

// The shim reads its configuration once, so each scenario is a forked process. The test program is
// linked to the shim and loads the loader later, which gives the lookup order of a preload.
namespace zeshim::test {

using namespace fake;

enum class Loader : std::uint8_t { system, current };
enum class Route : std::uint8_t { link, symbol, table };

struct Setup {
    std::string settings;  // as for ZESHIM_SET
    std::string config;    // the text of ZESHIM_CONFIG
    Loader loader = Loader::system;
    Profile profile = Profile::current;
    Route route = Route::link;
    int drivers = 1;
    bool bare = false;  // without the shim
    Environment env;
    std::function<void(Script&)> prepare;  // runs for each driver, before zeInit
    int status = 0;                        // the exit status that the process must end with
};

using Strings = std::vector<std::string>;

// Returns the variants of a kernel that spills `regular` bytes with 128 registers, and `large`
// bytes with 256.
std::vector<Variant> spills(std::uint32_t regular, std::uint32_t large);
// Returns a module of two kernels, which both take a buffer, local memory and an int. In every
// script "spilling" spills 4,096 bytes, which 256 registers cure, and "healthy" spills nothing.
Bytes mixed_module();
std::vector<Type> mixed_arguments();

template <typename T>
Bytes bytes_of(const T& value) {
    Bytes bytes(sizeof value);
    std::memcpy(bytes.data(), &value, sizeof value);
    return bytes;
}

// Describes everything about a launch except the build that ran.
std::string describe(const Launch& launch);

class App : public Client {
public:
    App(const Api& api, void* loader_library, int driver_index = 0);

    ze_kernel_handle_t mixed_kernel(const std::string& name = "spilling");
    // Builds the code, creates the kernel and launches it once.
    Launch run_kernel(ByteView code, const std::string& name, const std::string& flags = "",
                      const Constants& constants = {});
    // Returns the kernel and register count of each launch, such as "spilling/256".
    Strings ran() const;
    // Returns how often the driver has compiled SPIR-V, here and in workers.
    std::size_t compiles() const;
    // Lets held workers go on, and waits until the shim has no search left.
    void finish_searches() const;

    Script& script;
    Record& record;
    Workers& workers;
    void* loader;
    std::string transcript;  // passed to the parent process, with the launches added at the end
};

inline void launch_spilling(App& app) { app.launch(app.mixed_kernel()); }

struct Run {
    Records log;
    std::string err;
    std::string transcript;

    Records notes(std::string_view reason) const;
};

// Runs the body in a child, where assertions work as usual. Then the child destroys what is left,
// and the driver must hold no handle and have seen no misuse. Nothing may have gone to stdout.
Run scenario(const Setup& setup, const std::function<void(App&)>& body);

// Runs the body without the shim and with it, and checks that the transcripts are equal.
Run same_as_bare(Setup setup, const std::function<void(App&)>& body);

// Forks, runs the body and exits in the child, and returns its status as a shell gives it.
int in_child(const std::function<void()>& body);

}  // namespace zeshim::test
