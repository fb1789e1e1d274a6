// Binaries that no compiler here produces: other versions, other generators, and damage.
#include <elf.h>
#include <fmt/core.h>

#include <catch2/catch_test_macros.hpp>

#include "formats/native/binary.hpp"
#include "formats/native/fingerprint.hpp"

namespace zeshim::test {
namespace {

using enum ArgumentKind;

std::string raw(const auto& plain) { return {reinterpret_cast<const char*>(&plain), sizeof plain}; }

std::string words(std::initializer_list<std::uint32_t> values) {
    std::string bytes;
    for (const std::uint32_t each : values) bytes += raw(each);
    return bytes;
}

struct Section {
    std::uint32_t type;
    std::string content;
    std::string name;
};

std::string elf(const std::vector<Section>& sections) {
    std::string body;
    std::string names;
    std::string table;
    const auto add = [&](const Section& section) {
        table += raw(Elf64_Shdr{.sh_name = static_cast<std::uint32_t>(names.size()),
                                .sh_type = section.type,
                                .sh_offset = sizeof(Elf64_Ehdr) + body.size(),
                                .sh_size = section.content.size()});
        body += section.content;
        names += section.name + '\0';
    };
    for (const Section& section : sections) add(section);
    add({SHT_STRTAB, names, ""});
    const auto count = static_cast<std::uint16_t>(sections.size());
    const Elf64_Ehdr header{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB},
                            .e_shoff = sizeof header + body.size(),
                            .e_shentsize = sizeof(Elf64_Shdr),
                            .e_shnum = static_cast<std::uint16_t>(count + 1),
                            .e_shstrndx = count};
    return raw(header) + body + table;
}

constexpr std::uint32_t ze_info = 0xff000011;
constexpr std::uint32_t spirv = 0xff000009;
constexpr std::uint32_t misc = 0xff000014;

std::string archive(const std::vector<std::string>& members) {
    std::string bytes = "!<arch>\n";
    const auto add = [&](std::string_view name, const std::string& content) {
        bytes += fmt::format("{:48}{:<10}`\n", name, content.size()) + content;
        if (content.size() % 2 != 0) bytes += '\n';
    };
    for (const std::string& member : members) {
        add("pad_0/", "   ");
        add("64.12.55.8/", member);
    }
    return bytes;
}

// A zebin with the kernel "k", whose description goes on with `rest`.
std::string zebin(const std::string& rest, const std::string& version = "1.73",
                  const std::string& environment = "simd_size: 16") {
    return elf({{ze_info,
                 fmt::format("version: '{}'\nkernels:\n- name: k\n  execution_env: {{{}}}\n{}\n",
                             version, environment, rest),
                 ".ze_info"}});
}

native::Kernel only_kernel(const std::string& binary) {
    const std::vector<native::Kernel> kernels = native::read_kernels(as_bytes(binary));
    REQUIRE(kernels.size() == 1);
    return kernels[0];
}

std::string by_value(int index, int size, int source_offset = 0) {
    return fmt::format(
        "  - {{arg_type: arg_byvalue, arg_index: {}, size: {}, source_offset: {}}}\n", index, size,
        source_offset);
}

std::string patch_tokens(const std::string& tokens) {
    const auto size = static_cast<std::uint32_t>(tokens.size());
    return "CTNI" + words({1081, 0, 8, 1, 0, 0}) + words({0, 0, 0, 4, size, 0, 0, 0, 0, 0}) +
           words({'k'}) + tokens;
}

void check_refused(const std::string& binary) {
    CHECK_THROWS_AS(native::read_kernels(as_bytes(binary)), FormatError);
}

}  // namespace

TEST_CASE("without a declared size, a value is sized only where the compiler places it exactly") {
    const std::string payload = "  payload_arguments:\n" + by_value(0, 1) + by_value(2, 4, 8) +
                                by_value(2, 4) +
                                "  - {arg_type: arg_bypointer, arg_index: 3, addrmode: slm}";
    CHECK(only_kernel(zebin(payload)).signature ==
          Signature{{value, 1}, {value, 0}, {value, 12}, {local, 0}});
    CHECK(only_kernel(zebin(payload, "1.20")).signature ==
          Signature{{unknown, 0}, {value, 0}, {unknown, 0}, {local, 0}});
}

TEST_CASE("an argument whose descriptions disagree is unknown") {
    const std::string declared = R"(kernels_misc_info:
- name: k
  args_info:
  - {index: 0, address_qualifier: __private, type_name: 'S;8'})";
    const auto signature = [&](const std::string& placed) {
        return only_kernel(zebin("  payload_arguments:\n" + placed + declared)).signature;
    };
    CHECK(signature(by_value(0, 4)) == Signature{{value, 8}});
    CHECK(signature(by_value(0, 4, 8)) == Signature{{unknown, 0}});
    CHECK(signature(by_value(0, 4) + "  - {arg_type: arg_bypointer, arg_index: 0}\n") ==
          Signature{{unknown, 0}});
    CHECK_FALSE(signature(by_value(2'000'000'000, 4)));
}

TEST_CASE("a spill is exact in newer zebins, and marked as rounded in older ones") {
    const std::string scratch = "  per_thread_memory_buffers: [{type: scratch, size: 4096}]";
    const native::Kernel exact = only_kernel(zebin(scratch, "1.39", "spill_size: 2100"));
    CHECK(exact.figures.spill_bytes == 2100);
    CHECK_FALSE(exact.spill_rounded);
    CHECK_FALSE(exact.figures.registers);
    CHECK(only_kernel(zebin(scratch, "1.39", "private_size: 2100")).figures.spill_bytes == 0);
    const native::Kernel rounded = only_kernel(zebin(scratch, "1.38"));
    CHECK(rounded.figures.spill_bytes == 4096);
    CHECK(rounded.spill_rounded);
}

TEST_CASE("unknown keys and tokens, and the symbol table, are passed over") {
    CHECK(only_kernel(zebin("  later: {a: [1, {b: 2}]}\n  payload_arguments:\n"
                            "- {name: Intel_Symbol_Table_Void_Program, execution_env: {}}\n"
                            "functions: [{name: f}]"))
              .figures.simd == 16);
    CHECK(only_kernel(patch_tokens(words({256 + 15, 16, 0, 1, 99, 8, 15, 16, 0, 416})))
              .figures.local_bytes == 416);
}

TEST_CASE("an origin needs exactly one SPIR-V section") {
    const Section code{spirv, "code", ".spv"};
    const Section ids{misc, words({7, 9}), ".misc.specConstantsIds"};
    const std::string binary = elf({code,
                                    {misc, std::string("-g\0", 3), ".misc.buildOptions"},
                                    ids,
                                    {misc, words({1, 2, 3, 0}), ".misc.specConstantsValues"}});
    const auto origin = native::read_origin(as_bytes(binary));
    REQUIRE(origin);
    CHECK(as_text(origin->spirv) == "code");
    CHECK(origin->options == "-g");
    CHECK(origin->constants == std::vector<SpecConstant>{{7, 0x200000001}, {9, 3}});
    CHECK_FALSE(native::read_origin(as_bytes(zebin(""))));
    CHECK_FALSE(native::read_origin(as_bytes(elf({code, code}))));
    CHECK_THROWS_AS(native::read_origin(as_bytes(elf({code, ids}))), FormatError);
}

TEST_CASE("an archive tells only what holds for all its members") {
    const std::string payload = "  payload_arguments:\n" + by_value(0, 4);
    const std::string narrow = zebin(payload, "1.73", "simd_size: 8, grf_count: 128");
    const native::Kernel kernel =
        only_kernel(archive({narrow, zebin(payload, "1.73", "simd_size: 16, grf_count: 128")}));
    CHECK(kernel.figures.registers == 128);
    CHECK_FALSE(kernel.figures.simd);
    CHECK(kernel.signature == Signature{{value, 4}});
    CHECK_FALSE(only_kernel(archive({narrow, zebin("")})).signature);

    const std::string first = elf({{spirv, "first", ".spv"}});
    CHECK(native::read_origin(as_bytes(archive({first, first}))));
    for (const std::string& other : {elf({{spirv, "other", ".spv"}}), narrow}) {
        CHECK_THROWS_AS(native::read_origin(as_bytes(archive({first, other}))), FormatError);
    }
}

TEST_CASE("a binary that is cut anywhere is refused") {
    for (const std::string& whole : {zebin(""), patch_tokens(words({15, 16, 0, 416}))}) {
        for (std::size_t size = 0; size < whole.size(); ++size) {
            check_refused(whole.substr(0, size));
            check_refused(archive({whole}).substr(0, size));
        }
    }
}

TEST_CASE("hostile binaries are refused") {
    check_refused(elf({}));
    check_refused(archive({archive({zebin("")})}));
    check_refused(zebin("", "2.0"));
    check_refused(zebin("", "1.73", "simd_size: -1"));
    check_refused(zebin("  deep: " + std::string(1'000'000, '[')));
    check_refused(zebin("  a: &a [1]\n  payload_arguments: *a"));
    check_refused(patch_tokens(words({99, 0})));
    check_refused(patch_tokens(words({23, 12, 0})));
    check_refused(patch_tokens(words({26, 32, 0, 0xffffffff, 0xffffffff, 2, 0, 0})));
}

TEST_CASE("a kernel's fingerprint leaves out the compiler's stamp, and no other move") {
    const auto fingerprint = [](const std::string& before, std::uint32_t operands,
                                std::uint32_t value) {
        std::string code = before;
        for (int move = 0; move < 4; ++move) code += words({0x80100061, operands, 0, value});
        return native::code_fingerprint(as_bytes(elf({{SHT_PROGBITS, code, ".text.k"}})), "k")
            .value();
    };
    constexpr std::uint32_t to_null = 0x00014220;
    constexpr std::uint32_t to_register = 0x07054220;
    const std::string end_of_thread = words({0x31, 0x04, 0, 0});
    for (const std::string& before : {end_of_thread, end_of_thread + words({0x60, 0, 0, 0})}) {
        CHECK(fingerprint(before, to_null, 1) == fingerprint(before, to_null, 2));
        CHECK(fingerprint(before, to_register, 1) != fingerprint(before, to_register, 2));
    }
}

}  // namespace zeshim::test
