#pragma once

#include <elf.h>

#include "formats/native/container.hpp"

namespace zeshim::native {

// The sections and symbols of an ELF file. All of it throws FormatError.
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
    std::uint64_t header_offset(std::size_t index) const {
        return header_.e_shoff + index * header_.e_shentsize;
    }
    ByteView content(const Elf64_Shdr& section) const {
        return slice(elf_, section.sh_offset, section.sh_size);
    }

    // Cut at 64 bytes.
    std::string_view name(const Elf64_Shdr& section) const { return text(section.sh_name, 64); }
    // A zebin has one table of strings. Cut at `longest` bytes.
    std::string_view text(std::size_t offset, std::size_t longest) const {
        const ByteView strings = content((*this)[header_.e_shstrndx]);
        const ByteView rest = strings.subspan(std::min(offset, strings.size()));
        return padded_text(rest.first(std::min(rest.size(), longest)));
    }

    // ELF allows one table.
    std::vector<Elf64_Sym> symbols() const {
        std::size_t index = 0;
        while (index < size() && (*this)[index].sh_type != SHT_SYMTAB) ++index;
        const ByteView table = index < size() ? content((*this)[index]) : ByteView();
        std::vector<Elf64_Sym> all(table.size() / sizeof(Elf64_Sym));
        if (!all.empty()) std::memcpy(all.data(), table.data(), all.size() * sizeof(Elf64_Sym));
        return all;
    }

private:
    ByteView elf_;
    Elf64_Ehdr header_;
    ByteView table_;
};

}  // namespace zeshim::native
