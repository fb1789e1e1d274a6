#include <catch2/catch_test_macros.hpp>

#include "base/demangle.hpp"
#include "base/short_name.hpp"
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

TEST_CASE("a short name is what the kernel's author wrote") {
    const std::map<std::string, std::string> names{
        {"gemm_tile", "gemm_tile"},
        {"_Z4tilePfi", "tile"},
        {"_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_E4Ring", "Ring"},
        {"_ZTSN12_GLOBAL__N_14TileIjLm4EEE", "Tile<unsigned_int,4>"},
        {"_ZTSZZ5solveiENKUlRN4sycl3_V17handlerEE0_clES2_EUlNS0_7nd_itemILi3EEEE_", "solve#2"},
        {"_ZTSZZ5solveiENKUlRN4sycl3_V17handlerEE_clES2_EUlNS0_7nd_itemILi3EEEE0_", "solve#1.2"},
        {"_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZ4mainEUlNS0_"
         "2idILi1EEEE_EE",
         "main#1.rounded"},
        {"_ZTSN4sycl3_V16detail19__pf_kernel_wrapperI4RingEE", "Ring.rounded"},
        {"_ZTSN4sycl3_V16detail9reduction7MainKrnI3SumLNS2_8strategyE2EJEEE", "Sum.reduction"},
        {"__omp_offloading_fe00_a72718__Z5solvev_l31", "solve:31"},
        {"__omp_offloading_802_1a2b_MAIN___l7", "MAIN:7"},
        {"__omp_offloading_802_1a2b_physics_mp_plain__l180", "plain:180"},
        {"__omp_offloading_802_1a2b_chemistry_IP_last_step__l9", "last_step:9"},
        {"_ZTS6LaunchIXadL_Z4tileILi8EEvPfEELi32EE", "tile<8>"},
        {"_ZTS6LaunchIXadL_Z3runI4GemmIfEEvRKNT_6ParamsEEEE", "Gemm<float>"},
        // Frameworks' wrappers, in the shapes that Kokkos, AMReX and oneDPL give them.
        {"_ZTSN6Kokkos4Impl5OuterINS0_7WrapperI8JacobianLb0EEENS_6PolicyEEE", "Jacobian"},
        {"_ZTSN6Kokkos4Impl5OuterINS0_7WrapperIZ4mainEUliRdE_Lb0EEEEE", "main#1(int,double)"},
        {"_ZTSN6Kokkos4Impl5OuterINS0_7WrapperINS0_4FillIP8ParticleEEEEEE", "Fill<Particle*>"},
        {"_ZTSZN5amrex3ForIi6SmoothEEvT_RKT0_EUlvE_", "Smooth"},
        {"_ZTSZN5amrex3ForIZ6advectvEUliiiE0_EEvRKT_EUlvE_", "advect#2(int,int,int)"},
        {"_ZTSZNK6oneapi3dpl9__backend6SubmitclINS0_4WalkIN3app4DampEEEEEvT_EUlvE_", "Damp"},
        // A type of data from another library is no functor, and a later function is not launched.
        {"_ZTSN4vllm4NormIN3c104HalfELi8EEE", "Norm<Half,8>"},
        {"_ZTS5FixupILi8EXadL_Z4tileILi8EEvPfEEE", "Fixup<8,&>"},
        {"_ZTSN2at6native9ReductionI" + std::string(1100, 'f') + "EE", "Reduction"}};
    for (const auto& [name, wanted] : names) {
        CHECK(short_name(name) == wanted);
        CHECK(hits_kernel(wanted, name));
        CHECK(hits_kernel(wanted + '@' + name_tag(name), name));
        CHECK_FALSE(hits_kernel(wanted + "@000000", name));
    }
    const std::string long_name(200, 'k');
    CHECK(short_name(long_name).size() <= 48);
    CHECK(short_name(long_name + 'k') != short_name(long_name));
    CHECK(hits_kernel(short_name(long_name), long_name));
    // Release 1.1 showed the wrapper, and rules have it so.
    CHECK(hits_kernel("Wrapper<Jacobian>", "_ZTSN6Kokkos4Impl7WrapperI8JacobianEE"));
}

TEST_CASE("a rule also takes the short names of earlier releases, and a region's function") {
    const std::string region = "__omp_offloading_802_1a2b_physics_mp_plain__l180";
    CHECK(hits_kernel("physics_mp_plain_:180", region));
    CHECK(hits_kernel("plain", region));
    CHECK_FALSE(hits_kernel("plain:18", region));
    const std::string launcher = "_ZTS6LaunchIXadL_Z4tileILi8EEvPfEELi32EE";
    CHECK(hits_kernel("Launch<&,32>", launcher));
    // Before a tag a report shows the arguments that differ among its kernels.
    CHECK(hits_kernel("tile<..8>@" + name_tag(launcher), launcher));
    CHECK_FALSE(hits_kernel("other<..8>@" + name_tag(launcher), launcher));
}

TEST_CASE("a wildcard in a rule does not reach a kernel through its short name") {
    CHECK(hits_kernel("Ring", "_ZTSN1a4RingE"));
    CHECK_FALSE(hits_kernel("Ring*", "_ZTSN1a4RingE"));
}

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
    CHECK(rule("match.kernel = 'k'\ntiming.enabled = true").may_change("timing.enabled"));
    CHECK(parsed("timing.enabled = true\n[[rule]]\nmatch.app = 'a'\ntiming.enabled = false")
              .may_change("timing.enabled"));
    CHECK_FALSE(Config().may_change("timing.enabled"));
}

TEST_CASE("only mangled names are demangled") {
    CHECK(demangle("_Z4gemmPfi") == "gemm(float*, int)");
    CHECK(demangle("_ZTS6Kernel") == "Kernel");
    CHECK(demangle("f") == "f");
    CHECK(demangle("_Z99broken") == "_Z99broken");
    const std::string deep = "_Z1f" + std::string(1'000'000, 'P') + "i";
    CHECK((demangle(deep) == deep));
}

TEST_CASE("a long name is demangled, and a name that would never end is not") {
    std::string wide = "_ZTS1aI";
    for (int i = 0; i < 300; ++i) wide += "1bI" + std::string(100, 'f') + "E";
    CHECK(demangle(wide + "E").starts_with("a<b<float, float, "));
    const std::string nested = "_Z1f" + std::string(32'000, 'P') + "i";
    CHECK((demangle(nested) == nested));

    // Each parameter is a pair of the one before.
    std::string doubling = "_Z1f1pIiiE";
    for (const char earlier : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
        const std::string reference{'S', earlier, '_'};
        doubling.append("S_I").append(reference).append(reference) += 'E';
    }
    CHECK(demangle(doubling.substr(0, 20)) == "f(p<int, int>, p<p<int, int>, p<int, int> >)");
    CHECK(demangle(doubling) == doubling);
}

}  // namespace zeshim::test
