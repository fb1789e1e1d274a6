// Python programs are known by their scripts.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/applications/application.hpp"

namespace zeshim::test {
namespace {

// It calls Level Zero once, in itself or in a worker of `multiprocessing`.
constexpr const char* calling_script = R"(
import ctypes, multiprocessing, sys

def call():
    ctypes.CDLL("libze_loader.so.1").zeDeviceGet(None, None, None)

if __name__ == "__main__":
    if "spawn" in sys.argv:
        worker = multiprocessing.get_context("spawn").Process(target=call)
        worker.start()
        worker.join()
    else:
        call()
)";

}  // namespace

TEST_CASE("Python: the log names the script or the module, however it was started") {
    const auto [arguments, script] = GENERATE(table<Arguments, std::string>(
        {{{"tools/train.py", "-m", "other"}, "train.py"},
         {{"-u", "-W", "ignore", "-Xdev", "--check-hash-based-pycs", "never", "--",
           "tools/train.py"},
          "train.py"},
         {{"-Bm", "tools.train"}, "tools.train"},
         {{"-mtools.train"}, "tools.train"},
         {{"tools/train.py", "spawn"}, "train.py"},
         {{"-c", "import tools.train as t; t.call()", "other.py"}, ""}}));
    CAPTURE(arguments);
    const TempDir dir;
    dir.write("tools/train.py", calling_script);
    run_ok({joined({require_stack_file("triton/bin/python")}, arguments), shim_environment(dir),
            dir.path()});
    const Json process = read_logs(dir / "logs").of_type("process").only();
    CHECK(process.text("app") == "python");
    CHECK((process.has("script") ? process.text("script") : "") == script);
}

TEST_CASE_METHOD(TritonPython, "Python: rules and reports take the script's name") {
    const Arguments softmax{program_source("triton_model.py"), "softmax", "BLOCK=4096",
                            "num_warps=4"};
    const auto [pattern, registers] = GENERATE(table<std::string, unsigned>(
        {{"triton_model.py", 128}, {"python", 128}, {"other.py", 256}}));
    env["ZESHIM_CONFIG"] =
        dir.write("rules.toml", "[[rule]]\nmatch.app = '" + pattern + "'\nmode = 'observe'\n");
    CHECK(shimmed(softmax).registers() == Sizes{registers});
    CHECK(contains(analyse({"report"}).out, ": python triton_model.py, "));
    CHECK(report({"--app", "triton_*"})["scripts"].dump() == R"(["triton_model.py"])");
    CHECK(analyse({"report", "--app", "other.py"}).status == 2);
}

}  // namespace zeshim::test
