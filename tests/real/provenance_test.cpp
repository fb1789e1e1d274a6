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

TEST_CASE_METHOD(Editor, "a native kernel that reaches inline assembly runs as it was loaded") {
    std::string binary = binary_of("placeholder");
    const std::size_t constant = binary.find("\x44\x33\x22\x11");
    REQUIRE(constant != std::string::npos);
    binary[constant] = '\x55';

    const std::string settings = GENERATE("", "registers.force=256");
    const Trial trial = shimmed({load(binary), "run=spliced", "run=neighbour"}, settings);
    CHECK(trial.registers() == Sizes{128, 256});
    CHECK(trial.log.verdict("spliced") == "skipped/inline_assembly");
}

TEST_CASE_METHOD(Editor, "inline assembly is no obstacle in SPIR-V that the application gave") {
    CHECK(shimmed({module("placeholder"), "run=spliced"}).registers() == Sizes{256});
}

TEST_CASE_METHOD(Editor, "a native module is not swapped if any kernel reaches inline assembly") {
    const Trial trial = shimmed(
        {load(binary_of("placeholder_shared")), "items=64", "run=neighbour"}, "max_group_size=64");
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("neighbour") == "skipped/inline_assembly");
    const Trial from_source =
        shimmed({module("placeholder_shared"), "items=64", "run=neighbour"}, "max_group_size=64");
    CHECK(from_source.registers() == Sizes{256});
    CHECK(from_source.log.kernel("neighbour").text("method") == "module");
}

TEST_CASE_METHOD(Editor, "a native binary whose code changed in size is not rebuilt") {
    const std::int64_t bytes = GENERATE(16, 1024, -1024);
    CAPTURE(bytes);
    std::string binary = binary_of("mixed");
    resize_code(binary, "spilling", bytes);
    const Trial trial = shimmed({load(binary), "run=spilling"});
    CHECK(trial.registers() == Sizes{128});
    CHECK(trial.log.verdict("spilling") == "skipped/edited_binary");
}

TEST_CASE_METHOD(Editor, "a native binary whose arguments are not its SPIR-V's is not rebuilt") {
    std::string binary = binary_of("mixed");
    // The last argument of each kernel becomes a further one.
    const std::string_view index = "arg_index:       2";
    for (std::size_t at = 0; (at = binary.find(index)) != std::string::npos;) {
        binary[at + index.size() - 1] = '3';
    }
    CHECK(shimmed({load(binary), "kernel=spilling"}).log.verdict("spilling") ==
          "skipped/edited_binary");
}

TEST_CASE_METHOD(Editor, "a native binary is not rebuilt with options that the driver injects") {
    const Arguments steps{load(binary_of("mixed")), "run=spilling"};
    env["NEO_InjectApiBuildOptions"] = "-cl-fast-relaxed-math";
    const Trial injected = shimmed(steps);
    CHECK(injected.registers() == Sizes{128});
    CHECK(contains(injected.log.kernel("spilling").text("detail"), "-cl-fast-relaxed-math"));
    env.clear();
    CHECK(shimmed(steps).registers() == Sizes{256});
}
