#include <catch2/catch_test_macros.hpp>

#include "base/demangle.hpp"
#include "tests/config/helpers.hpp"

namespace zeshim::test {
namespace {

bool hits(const std::string& match, const Subject& subject) {
    const Resolution resolution =
        parsed("[[rule]]\nmatch = { " + match + " }\nmax_group_size = 8").resolve(subject);
    const bool hit = !resolution.rules.empty();
    CHECK(resolution.settings.max_group_size == (hit ? 8 : 0));
    return hit;
}

bool hits_kernel(const std::string& glob, const std::string& name) {
    return hits("kernel = " + toml_string(glob), {.kernels = {&name, 1}});
}

DeviceInfo arc() {
    return {.family = "bmg",
            .name = "Intel(R) Graphics [0xe20b]",
            .pci_id = 0xe20b,
            .driver_version = "1.6.33578+15"};
}

}  // namespace

TEST_CASE("a rule matches the program's name") {
    CHECK(hits("app = 'python*'", {.app = "python3.12"}));
    CHECK(hits("app = 'python*'", {.app = "/usr/bin/python3"}));
    CHECK(hits("app = ['a', 'b']", {.app = "b"}));
    CHECK_FALSE(hits("app = 'python'", {.app = "python3"}));
}

TEST_CASE("a rule matches a device by family, name or PCI id") {
    const DeviceInfo device = arc();
    for (const std::string pattern :
         {"'bmg'", "'BMG'", "'b*'", "'bmg-g21'", "'*graphics*'", "'Intel(R) Graphics [0xe20b]'",
          "'0xE20B'", "'e20b'", "'8086:e20b'", "'0xe2*'", "0xe20b", "['pvc', 'bmg']"}) {
        INFO(pattern);
        CHECK(hits("device = " + pattern, {.device = &device}));
    }
    for (const std::string pattern : {"'pvc'", "'bm'", "'bmgx'", "'mtl-h'", "0xe20c", "'e*'"}) {
        INFO(pattern);
        CHECK_FALSE(hits("device = " + pattern, {.device = &device}));
    }
    const DeviceInfo max{.family = "pvc", .pci_id = 0xbd5};
    CHECK(hits("device = '0x0bd5'", {.device = &max}));
    CHECK(hits("device = '0xbd5'", {.device = &max}));
}

TEST_CASE("a rule compares driver versions by number") {
    DeviceInfo device = arc();
    for (const std::string range : {"1", "1.6", "1.6.*", "=1.6.33578", ">=1.6", "<=1.6", "<1.10",
                                    ">1.6.9", ">= 1.3, < 2", ">=1.3 <2", "!=1.5"}) {
        INFO(range);
        CHECK(hits("driver = '" + range + "'", {.device = &device}));
    }
    for (const std::string range : {"1.5", ">1.6", "<1.6", ">=1.10", ">=1.3, <1.6", "!=1.6"}) {
        INFO(range);
        CHECK_FALSE(hits("driver = '" + range + "'", {.device = &device}));
    }
    device.driver_version.clear();
    CHECK_FALSE(hits("driver = '<2'", {.device = &device}));
}

TEST_CASE("a rule matches a module's hash or its start") {
    const Subject subject{.module_hash = "3f9a1c0b7d2e4a65"};
    CHECK(hits("module = '3f9a1c0b7d2e4a65'", subject));
    CHECK(hits("module = '3F9A1C'", subject));
    CHECK(hits("module = '*65'", subject));
    CHECK_FALSE(hits("module = '9a1c0b'", subject));
}

TEST_CASE("a rule matches a kernel's mangled or demangled name") {
    CHECK(hits_kernel("_Z4gemm*", "_Z4gemmPfi"));
    CHECK(hits_kernel("gemm(float*, int)", "_Z4gemmPfi"));
    CHECK(hits_kernel("ml::Attention<64>", "_ZTSN2ml9AttentionILi64EEE"));
    CHECK_FALSE(hits_kernel("ml::Attention<32>", "_ZTSN2ml9AttentionILi64EEE"));
    CHECK_FALSE(hits_kernel("gemm", "gemm_small"));

    const std::vector<std::string> module{"first", "_Z4gemmPfi"};
    CHECK(hits("kernel = 'gemm(*'", {.kernels = module}));
}

TEST_CASE("any name can be quoted into a rule for that name alone") {
    for (const std::string name : {"a*", "[ab]", "a?", "a\\", "\"q\" 'r'\n\x1b", "größe"}) {
        INFO(name);
        CHECK(hits_kernel(glob_literal(name), name));
        CHECK_FALSE(hits_kernel(glob_literal(name), "ab"));
        CHECK_FALSE(hits_kernel(glob_literal(name), "a"));
    }
    CHECK(hits_kernel(glob_literal("latin\xe9"), "latin\xe9"));
}

TEST_CASE("all keys of a match must hold, and none holds for what is unknown") {
    const DeviceInfo device = arc();
    CHECK(hits("app = 'a', device = 'bmg'", {"a", &device}));
    CHECK_FALSE(hits("app = 'a', device = 'pvc'", {"a", &device}));
    for (const std::string match :
         {"app = '*'", "device = '*'", "driver = '>=0'", "module = '*'", "kernel = '*'"}) {
        CHECK_FALSE(hits(match, {}));
    }
}

TEST_CASE("a match may be inline, dotted or a table of its own") {
    for (const char* rule :
         {"match = { app = 'a' }\nmode = 'observe'", "match.app = 'a'\nmode = 'observe'",
          "mode = 'observe'\n[rule.match]\napp = 'a'"}) {
        const Config config = parsed(std::string("\n[[rule]]\n") + rule);
        CHECK(config.resolve({.app = "a"}).settings.mode == Mode::observe);
        CHECK(config.rule_origins() == std::vector<std::string>{"/site/a.toml:2"});
    }
}

TEST_CASE("the shim learns what it must track") {
    const auto rule = [](const std::string& body) { return parsed("[[rule]]\n" + body); };
    CHECK(rule("match = { kernel = 'k', app = 'a' }\ndump.enabled = true")
              .module_options_need_kernel_names());
    CHECK_FALSE(rule("match.app = 'a'\ndump.enabled = true").module_options_need_kernel_names());
    CHECK_FALSE(rule("match.kernel = 'k'\nmax_group_size = 1").module_options_need_kernel_names());
    CHECK(rule("match.kernel = 'k'\ntiming.enabled = true").may_enable_timing());
    CHECK(parsed("timing.enabled = true\n[[rule]]\nmatch.app = 'a'\ntiming.enabled = false")
              .may_enable_timing());
    CHECK_FALSE(Config().may_enable_timing());
}

TEST_CASE("only mangled names are demangled") {
    CHECK(demangle("_Z4gemmPfi") == "gemm(float*, int)");
    CHECK(demangle("_ZTS6Kernel") == "Kernel");
    CHECK(demangle("f") == "f");
    CHECK(demangle("_Z99broken") == "_Z99broken");
    const std::string deep = "_Z1f" + std::string(1'000'000, 'P') + "i";
    CHECK((demangle(deep) == deep));
}

}  // namespace zeshim::test
