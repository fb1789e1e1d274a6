#include "formats/native/container.hpp"

#include <ar.h>
#include <elf.h>

#include <algorithm>
#include <charconv>
#include <iterator>

namespace zeshim::native {

namespace {

class SectionTable {
public:
    explicit SectionTable(ByteView elf) : elf_(elf), header_(read_at<Elf64_Ehdr>(elf, 0)) {
        if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB) {
            throw FormatError("the native binary is not 64-bit little-endian ELF");
        }
        if (size() != 0) table_ = slice(elf, header_.e_shoff, size() * header_.e_shentsize);
    }

    std::size_t size() const { return header_.e_shnum; }
    Elf64_Shdr operator[](std::size_t index) const {
        return read_at<Elf64_Shdr>(table_, index * header_.e_shentsize);
    }
    ByteView content(const Elf64_Shdr& section) const {
        return slice(elf_, section.sh_offset, section.sh_size);
    }
    ByteView names() const { return content((*this)[header_.e_shstrndx]); }

private:
    ByteView elf_;
    Elf64_Ehdr header_;
    ByteView table_;
};

// For each section, where its last function ends; 0 if the symbols name none. ELF allows one table.
std::vector<std::uint64_t> function_ends(const SectionTable& table) {
    std::vector<std::uint64_t> ends(table.size());
    std::size_t index = 0;
    while (index < table.size() && table[index].sh_type != SHT_SYMTAB) ++index;
    const ByteView symbols = index < table.size() ? table.content(table[index]) : ByteView();
    for (std::size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size(); at += sizeof(Elf64_Sym)) {
        const auto symbol = read_at<Elf64_Sym>(symbols, at);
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
    constexpr std::size_t longest_name = 64;
    const SectionTable table(elf);
    if (table.size() == 0) return {};
    const ByteView names = table.names();

    std::vector<Section> sections;
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Elf64_Shdr section = table[index];
        if (section.sh_type < first_vendor_type) continue;
        const ByteView name = names.subspan(std::min<std::size_t>(section.sh_name, names.size()));
        sections.push_back({section.sh_type,
                            padded_text(name.first(std::min(name.size(), longest_name))),
                            table.content(section)});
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
    if (members.devices.empty()) throw FormatError("the archive holds no device binary");
    return members;
}

}  // namespace zeshim::native
