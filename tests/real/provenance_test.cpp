// Native binaries whose SPIR-V may not be the source of their machine code.

#include <elf.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cstring>

#include "tests/real/rig.hpp"

using namespace zeshim::test;

namespace {

struct Editor : Rig {
    Editor() : Rig(StackKind::current, "bmg") {}

    std::string binary_of(const std::string& stem) {
        bare({module(stem), "save=" + dir / "saved.bin"});
        return read_file(dir / "saved.bin");
    }
    std::string load(const std::string& binary) {
        return "native=" + dir.write("edited.bin", binary);
    }
};

// Repeats or drops the last `bytes` of a kernel's code, and moves what follows, as oneDNN does.
void resize_code(std::string& elf, const std::string& kernel, std::int64_t bytes) {
    constexpr std::size_t most_padding = 192;
    Elf64_Ehdr header{};
    std::memcpy(&header, elf.data(), sizeof header);
    std::vector<Elf64_Shdr> sections(header.e_shnum);
    const std::size_t table_bytes = sections.size() * sizeof(Elf64_Shdr);
    std::memcpy(sections.data(), &elf[header.e_shoff], table_bytes);
    const char* const names = &elf[sections[header.e_shstrndx].sh_offset];
    Elf64_Shdr& code = *std::ranges::find_if(sections, [&](const Elf64_Shdr& section) {
        return names + section.sh_name == ".text." + kernel;
    });

    const std::size_t at = code.sh_offset + code.sh_size - most_padding - std::abs(bytes);
    bytes > 0 ? elf.insert(at, elf.substr(at, bytes)) : elf.erase(at, -bytes);
    code.sh_size += bytes;
    header.e_shoff += bytes;
    for (Elf64_Shdr& section : sections) section.sh_offset += section.sh_offset > at ? bytes : 0;
    std::memcpy(elf.data(), &header, sizeof header);
    std::memcpy(&elf[header.e_shoff], sections.data(), table_bytes);
}

}  // namespace

TEST_CASE_METHOD(
    Editor,
    "a kernel with an edited instruction runs as it was loaded, and its neighbour is cured") {
    std::string binary = binary_of("placeholder");
    const std::size_t constant = binary.find("\xde\xfa\xfe\xca");
    REQUIRE(constant != std::string::npos);
    binary[constant] = '\x55';

    const std::string settings = GENERATE("", "registers.force=256");
    const Trial trial = shimmed({load(binary), "run=spliced", "run=neighbour"}, settings);
    CHECK(trial.registers() == Sizes{128, 256});
    CHECK(trial.log.verdict("spliced") == "skipped/not_reproduced");
}

TEST_CASE_METHOD(Editor, "inline assembly is no obstacle where nobody has edited the code") {
    CHECK(shimmed({module("placeholder"), "run=spliced"}).registers() == Sizes{256});
    CHECK(shimmed({load(binary_of("placeholder")), "run=spliced"}).registers() == Sizes{256});
}

TEST_CASE_METHOD(Editor, "a constant that the application has overwritten is never restored") {
    std::string binary = binary_of("table");
    const Arguments runs{"run=looks_up", "run=scales"};
    CHECK(shimmed(joined({load(binary)}, runs)).registers() == Sizes{256, 256});

    // One lies in the binary's data, and the other in an instruction.
    const bool is_in_table = GENERATE(true, false);
    const float constant = is_in_table ? 1234.5F : 8765.25F;
    const std::string bytes(reinterpret_cast<const char*>(&constant), sizeof constant);
    const std::size_t at = binary.find(bytes);
    REQUIRE(at != std::string::npos);
    binary[at] ^= 1;
    const Trial trial = shimmed(joined({load(binary)}, runs));
    CHECK(trial.registers() == (is_in_table ? Sizes{128, 256} : Sizes{256, 128}));
    CHECK(trial.log.verdict(is_in_table ? "looks_up" : "scales") == "skipped/not_reproduced");
}

TEST_CASE_METHOD(Editor, "for a binary of another compiler release, the signs of an edit decide") {
    std::string binary = binary_of("placeholder");
    const std::size_t version = binary.find("'1.", binary.find("version:"));
    binary.replace(version, 5, "'1.50");
    const Trial trial = shimmed({load(binary), "run=spliced", "run=neighbour", "run=handwritten"});
    CHECK(trial.registers() == Sizes{128, 256, 256});
    // The installed compiler alone comes first, and gains nothing where it is the same.
    CHECK(trial.log.of_type("candidate").where("name", "neighbour").front().text("build") ==
          "recompile");
    CHECK(trial.log.verdict("spliced") == "skipped/inline_assembly");

    resize_code(binary, "neighbour", 1024);
    CHECK(shimmed({load(binary), "run=neighbour"}).log.verdict("neighbour") ==
          "skipped/edited_binary");
}

TEST_CASE_METHOD(Editor, "a kernel that follows another which spills is still rebuilt by itself") {
    const Trial trial = shimmed({module("table"), "run=scales"});
    CHECK(trial.registers() == Sizes{256});
    const std::string binary =
        read_file(dir / ("cache/" + trial.log.kernel("scales").text("after_binary") + ".entry"));
    CHECK((contains(binary, ".text.scales") && !contains(binary, ".text.looks_up")));
}

TEST_CASE_METHOD(Editor, "a native binary whose code changed in size is not rebuilt") {
    const std::int64_t bytes = GENERATE(16, 1024, -1024);
    CAPTURE(bytes);
    std::string binary = binary_of("mixed");
    resize_code(binary, "spilling", bytes);
    const Trial trial = shimmed({load(binary), "run=spilling"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("spilling") == "skipped/not_reproduced");
}

TEST_CASE_METHOD(Editor, "a native binary whose arguments are not its SPIR-V's is not rebuilt") {
    std::string binary = binary_of("mixed");
    // The last argument of each kernel becomes a further one.
    const std::string_view index = "arg_index:       2";
    for (std::size_t at = 0; (at = binary.find(index)) != std::string::npos;) {
        binary[at + index.size() - 1] = '3';
    }
    CHECK(shimmed({load(binary), "kernel=spilling"}, unlaunched_too).log.verdict("spilling") ==
          "skipped/not_reproduced");
}

TEST_CASE_METHOD(Editor, "a native binary is not rebuilt with options that the driver injects") {
    const Arguments steps{load(binary_of("mixed")), "run=spilling"};
    env["NEO_InjectApiBuildOptions"] = "-cl-fast-relaxed-math";
    const Trial injected = shimmed(steps);
    CHECK(injected.registers() == Sizes{128});
    CHECK(injected.log.verdict("spilling") == "skipped/not_reproduced");
    env.clear();
    CHECK(shimmed(steps).registers() == Sizes{256});
}

TEST_CASE("the first control reproduces a cut kernel on every family") {
    const auto [kind, device] =
        GENERATE(table<StackKind, std::string>({{StackKind::current, "tgllp"},
                                                {StackKind::current, "dg2"},
                                                {StackKind::current, "pvc"},
                                                {StackKind::current, "mtl-h"},
                                                {StackKind::current, "lnl-m"},
                                                {StackKind::current, "ptl-h"},
                                                {StackKind::current, "nvl-p"},
                                                {StackKind::old, "pvc"}}));
    CAPTURE(device);
    const Trial trial =
        Rig(kind, device).shimmed({module("mixed"), "run=spilling"}, "rebuild.use=spillcost");
    CHECK(trial.log.of_type("span").where("build", "control").size() == 1);
    CHECK(trial.log.verdict("spilling") == "rebuilt/forced");
}
