// PoCL's Level Zero device, through which OpenCL programs reach the loader.

#include <sys/stat.h>

#include <filesystem>

#include "tests/real/rig.hpp"

using namespace zeshim::test;

TEST_CASE("PoCL: a spilling kernel launches large where its group fits") {
    Rig rig(StackKind::current, "bmg");
    const std::string root = require_stack_file("pocl/usr");
    const std::string lib = root + "/lib/x86_64-linux-gnu";
    rig.stack = {"PoCL", {lib}, lib + "/ld-linux-x86-64.so.2"};
    // PoCL starts its compilers by exec, and they need their own libc.
    const auto tool = [&](const std::string& prefix) {
        std::string program;
        for (const auto& entry : std::filesystem::directory_iterator(root + "/bin")) {
            const std::string name = entry.path().filename();
            if (name.starts_with(prefix + "-") && std::isdigit(name.at(prefix.size() + 1)) != 0) {
                program = std::filesystem::canonical(entry);
            }
        }
        const std::string script =
            rig.dir.write(prefix, "#!/bin/sh\nexec '" + rig.stack.dynamic_linker +
                                      "' --library-path '" + lib + "' '" + program + "' \"$@\"\n");
        chmod(script.c_str(), S_IRWXU);
        return script;
    };
    rig.client = "client_opencl";
    require_that(exists(build_path("bin/" + rig.client)), "OpenCL's headers");
    rig.env = {{"OCL_ICD_VENDORS", root + "/../etc/OpenCL/vendors"},
               {"POCL_DEVICES", "level0"},
               {"POCL_CACHE_DIR", rig.dir / "pocl-cache"},
               {"POCL_PATH_CLANG", tool("clang")},
               {"POCL_PATH_LLVM_SPIRV", tool("llvm-spirv")}};
    const std::string sources = KERNEL_SOURCES;
    const Arguments steps{sources + "/mixed.cl",
                          "-I" + sources,
                          "spilling",
                          "64",
                          "spilling",
                          "1024",
                          "healthy",
                          "64"};
    // The second run loads the binaries that PoCL has cached.
    for (int run = 0; run < 2; ++run) {
        const Trial trial = rig.shimmed(steps);
        CHECK(trial.registers() == Sizes{256, 128, 128});
        CHECK(trial.log.verdict("spilling") == "rebuilt/spills_less");
    }
}
