#include "formats/native/container.hpp"

#include <ar.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <iterator>

#include "formats/native/elf.hpp"

namespace zeshim::native {

namespace {

// For each section, where its last function ends; 0 if the symbols name none.
std::vector<std::uint64_t> function_ends(const SectionTable& table) {
    std::vector<std::uint64_t> ends(table.size());
    for (const Elf64_Sym& symbol : table.symbols()) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0 ||
            symbol.st_shndx >= ends.size()) {
            continue;
        }
        ends[symbol.st_shndx] = std::max(ends[symbol.st_shndx], symbol.st_value + symbol.st_size);
    }
    return ends;
}

}  // namespace

ByteView slice(ByteView bytes, std::uint64_t offset, std::uint64_t size) {
    if (offset > bytes.size() || size > bytes.size() - offset) {
        throw FormatError("the native binary is truncated or damaged");
    }
    return bytes.subspan(offset, size);
}

std::string_view padded_text(ByteView bytes) {
    const std::string_view chars = as_text(bytes);
    return chars.substr(0, chars.find('\0'));
}

bool is_elf(ByteView binary) { return as_text(binary).starts_with(ELFMAG); }

std::vector<Section> read_vendor_sections(ByteView elf) {
    constexpr std::uint32_t first_vendor_type = 0xff000000;
    const SectionTable table(elf);
    std::vector<Section> sections;
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Elf64_Shdr section = table[index];
        if (section.sh_type < first_vendor_type) continue;
        sections.push_back({section.sh_type, table.name(section), table.content(section)});
    }
    return sections;
}

// The compiler follows a section's last function with 128 to 191 bytes of zeros.
bool has_resized_code(ByteView elf) {
    constexpr std::size_t max_padding = 4096;
    const SectionTable table(elf);
    const std::vector<std::uint64_t> ends = function_ends(table);
    for (std::size_t index = 0; index < table.size(); ++index) {
        if (ends[index] == 0) continue;
        const ByteView code = table.content(table[index]);
        if (ends[index] > code.size()) return true;
        const std::string_view padding = as_text(code.subspan(ends[index]));
        if (padding.size() > max_padding || padding.find_first_not_of('\0') != padding.npos) {
            return true;
        }
    }
    return false;
}

bool is_archive(ByteView binary) { return as_text(binary).starts_with(ARMAG); }

Archive read_archive(ByteView archive) {
    Archive members;
    for (std::uint64_t offset = SARMAG; offset < archive.size();) {
        const auto header = read_at<ar_hdr>(archive, offset);
        std::uint64_t size = 0;
        const auto parsed =
            std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size);
        if (parsed.ec != std::errc{}) throw FormatError("the archive has a damaged member header");
        const ByteView member = slice(archive, offset + sizeof header, size);
        offset += sizeof header + size + size % 2;

        const std::string_view name(std::data(header.ar_name), sizeof header.ar_name);
        if (name.starts_with("generic_ir")) {
            members.generic_ir = member;
        } else if (!name.starts_with("pad_") && !name.starts_with("//") &&
                   !name.starts_with("/ ")) {
            members.devices.push_back(member);
        }
    }
    return members;
}

Bytes narrow_archive(ByteView archive, ByteView device_binary) {
    Bytes narrowed(ARMAG, std::next(ARMAG, SARMAG));
    const auto add = [&](std::string_view name, ByteView member) {
        const std::string header = fmt::format("{:<48}{:<10}{}", name, member.size(), ARFMAG);
        narrowed.insert(narrowed.end(), header.begin(), header.end());
        narrowed.insert(narrowed.end(), member.begin(), member.end());
        narrowed.resize(round_up(narrowed.size(), 2));
    };
    add("device/", device_binary);
    add("generic_ir/", read_archive(archive).generic_ir);
    return narrowed;
}

}  // namespace zeshim::native
