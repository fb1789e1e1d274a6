#include "tests/applications/application.hpp"

#include <catch2/catch_test_macros.hpp>
#include <filesystem>

namespace zeshim::test {
namespace {

std::vector<std::string> own_output(const Trial& trial) {
    std::vector<std::string> printed = lines(trial.out);
    std::erase_if(printed, [](const std::string& line) {
        return line.starts_with("launched ") || line.starts_with("queried ");
    });
    return printed;
}

}  // namespace

Application::Application(const std::string& runtime, const std::string& program)
    : Rig(StackKind::current, "bmg") {
    require_stack_file(runtime + "/.wheels");
    stack.library_path.push_back(require_stack_file(runtime + "/lib"));
    client = program;
    env = {{"ONEAPI_DEVICE_SELECTOR", "level_zero:gpu"},
           {"PrintKernelDispatchParameters", "0"},
           {"PYTHONDONTWRITEBYTECODE", "1"}};
    use_wrapper_driver();
}

Application::Runs Application::both(const Arguments& arguments, const std::string& settings) {
    Runs runs{bare(arguments), shimmed(arguments, settings)};
    CHECK(own_output(runs.shimmed) == own_output(runs.bare));
    return runs;
}

Outcome Application::analyse(const Arguments& arguments) const {
    return run({joined({zeshim_command()}, arguments),
                {{"ZESHIM_LOG_DIR", log_dir()}, {"ZESHIM_CACHE_DIR", dir / "cache"}}});
}

Json Application::reported(const std::string& name) const {
    return Records{report({"--kernel", name})["kernels"].items()}.only();
}

OpenMpProgram::OpenMpProgram(Language language)
    : Application(language == Language::cxx ? "sycl" : "fortran",
                  language == Language::cxx ? "openmp_cxx" : "openmp_fortran") {
    env = merged(env, {{"OMP_TARGET_OFFLOAD", "MANDATORY"},
                       {"ExperimentalCopyThroughLock", "1"},
                       {"ExperimentalForceCopyThroughLock", "1"},
                       {"LIBOMPTARGET_LEVEL_ZERO_USE_IMMEDIATE_COMMAND_LIST", "all"}});
}

TritonPython::TritonPython() : Application("sycl", require_stack_file("triton/bin/python")) {
    require_stack_file("triton/.wheels");
    // Triton takes seconds to compile its launchers, so the tests share its cache.
    env = merged(env, {{"TRITON_CACHE_DIR", build_path("triton-cache")},
                       {"TORCH_QUEUE", build_path("bin/torch_queue.so")},
                       {"PATH", require_stack_file("sycl/bin") + ":/usr/bin:/bin"},
                       {"CXX", "g++"},
                       {"ZE_PATH", require_stack_file("current/usr")},
                       {"LIBRARY_PATH", stack.library_path.front()}});
}

std::string program_source(const std::string& name) {
    return source_path("tests/applications/programs/" + name);
}

std::string vllm_library(const std::string& name) {
    require_stack_file("vllm/.wheels");
    const std::filesystem::directory_iterator python(require_stack_file("vllm/lib"));
    return python->path() / "site-packages/vllm_xpu_kernels" / name;
}

}  // namespace zeshim::test
