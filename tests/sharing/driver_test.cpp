// The driver that a command simulates on.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "tests/sharing/login_node.hpp"

namespace zeshim::test {
namespace {

TEST_CASE("each command that simulates takes a driver by its flag or its variable") {
    const LoginNode node;
    const std::string module = kernel_file("mixed");
    const Arguments words = GENERATE_REF(
        Arguments{"inspect", module, "--device", "bmg", "--as-built"},
        Arguments{"explain", "healthy", module, "--device", "bmg"},
        Arguments{"prepare", module, "--device", "bmg", "--kernel", "healthy"},
        Arguments{"check", module, "--device", "bmg", "--max-spill", "0", "--kernel", "healthy"},
        Arguments{"diff", module, module, "--device", "bmg", "--as-built"},
        Arguments{"doctor", "--simulate", "bmg"});
    for (const Outcome& outcome : {node.zeshim(joined(words, {"--driver", node.stack})),
                                   node.zeshim(words, {{"ZESHIM_DRIVER", node.stack}})}) {
        CAPTURE(words, outcome);
        CHECK(outcome.status == 0);
        CHECK_FALSE(contains(outcome.err, "too old"));
    }
    const Outcome without = node.zeshim(words);
    CAPTURE(words, without);
    CHECK(without.status != 0);
    CHECK(contains(without.out + without.err, "too old to simulate"));
    CHECK(contains(without.out + without.err, "scripts/setup"));
}

TEST_CASE("the unpacked driver steps in only where the system's is too old, and that is said") {
    LoginNode node;
    const auto cause = [&](const Arguments& arguments) {
        for (const std::string& line : lines(node.ok(arguments).err)) {
            if (line.ends_with("; using the driver in " + node.stack)) return line;
        }
        return std::string();
    };
    CHECK(cause({"inspect", kernel_file("mixed"), "--as-built", "--device", "dg2"}).empty());
    CHECK(
        cause(joined({"run", "--simulate", "dg2", "--observe", "--"}, spilling_program())).empty());
    CHECK(contains(cause({"inspect", kernel_file("mixed"), "--as-built", "--device", "dg2,bmg"}),
                   "too old to simulate"));
    CHECK(contains(cause({"inspect", kernel_file("mixed"), "--as-built", "--device", "0xe20b"}),
                   "too old to simulate"));
    CHECK(contains(
        cause({"inspect", sycl_program(), "--as-built", "--kernel", "Healthy", "--device", "pvc"}),
        "crashes on the SPIR-V"));
    node.env.merge(on_runtime("sycl"));
    CHECK(contains(cause({"run", "--simulate", "pvc", "--", sycl_program()}),
                   "crashes on the SPIR-V"));
    CHECK(node.with_setup({"inspect", kernel_file("mixed"), "--device", "bmg", "--driver", "/usr"})
              .status == 2);
}

TEST_CASE("doctor finds a driver that crashes on current SYCL") {
    const LoginNode node;
    const Outcome old = node.with_setup({"doctor", "--simulate", "pvc"});
    CHECK((old.status == 1 &&
           has_line(old, {"PROBLEM", "crashes on the SPIR-V of current SYCL programs"})));
    CHECK(has_line(node.ok({"doctor", "--simulate", "pvc", "--driver", node.stack}),
                   {"No problem found"}));
}

TEST_CASE("a driver with a C library of its own reaches a program behind scripts") {
    LoginNode node;
    const Arguments before =
        GENERATE(Arguments{}, Arguments{"env", "A=1"}, Arguments{"sh", "-c", R"("$@"; exit)", "sh"},
                 Arguments{require_tool("python3"), "-c",
                           "import subprocess, sys; subprocess.run(sys.argv[1:])"});
    const Records log = node.simulate(
        "bmg", joined(joined({"--driver", node.stack, "--"}, before), spilling_program()));
    CAPTURE(before, node.last);
    CHECK(log.kernel("spilling").text("device") == "bmg");
    CHECK(log.verdict("spilling") == "rebuilt/spills_less");
    CHECK(log.of_type("process").only().text("app") == "client_linked");
}

TEST_CASE("Python on such a driver is known by its script") {
    LoginNode node;
    const std::string script = node.dir.write("job.py",
                                              "#!/usr/bin/python3\nimport "
                                              "ctypes\nctypes.CDLL('libze_loader.so.1').zeInit(1)"
                                              "\nprint(open('/proc/self/maps').read())\n");
    std::filesystem::permissions(script, std::filesystem::perms::owner_all);
    const Records log = node.simulate("bmg", {"--driver", node.stack, "--", script});
    CHECK(contains(node.last.out, node.stack + "/usr/lib/x86_64-linux-gnu/libze_intel_gpu"));
    CHECK(log.of_type("process").only().text("script") == "job.py");
}

TEST_CASE("a driver without a C library is taken from any folder, and an empty one is refused") {
    const LoginNode node;
    make_dirs(node.dir / "my driver/lib");
    const Outcome empty = node.zeshim({"doctor", "--simulate", "dg2", "--driver", "my driver"});
    CHECK((empty.status == 2 && contains(empty.err, "my driver holds no driver")));
    std::filesystem::copy_file("/usr/lib/x86_64-linux-gnu/libze_intel_gpu.so.1",
                               node.dir / "my driver/lib/libze_intel_gpu.so.1");
    CHECK(has_line(node.zeshim({"doctor", "--simulate", "dg2", "--driver", "my driver"}),
                   {"Driver", "my driver/lib/"}));
}

TEST_CASE("check and diff take a program, and what inspect says of it") {
    const LoginNode node;
    const Arguments program{sycl_program(), "--device", "bmg", "--kernel", "Spilling"};
    CHECK(node.with_setup(joined({"check", "--max-spill", "0"}, program)).status == 0);
    const Outcome own =
        node.with_setup(joined({"check", "--max-loop-accesses", "0", "--as-built"}, program));
    CHECK((own.status == 1 && has_line(own, {"Spilling", "original", "accesses in loops"})));
    node.ok(joined({"inspect", "-o", "cured.json"}, program));
    CHECK(node.ok({"check", "cured.json", "--baseline", "base.json", "--update-baseline"})
              .err.empty());
    CHECK(node.with_setup(joined({"check", "--as-built", "--baseline", "base.json"}, program))
              .status == 1);
    const Outcome compared = node.ok(joined({"diff", "--as-built", "base.json"}, program));
    CHECK(has_line(compared, {"hurt", "Spilling"}));
    CHECK(has_line(node.ok({"diff", "base.json", "cured.json", "--device", "20.1.0"}),
                   {"unchanged: 1"}));
}

}  // namespace
}  // namespace zeshim::test
