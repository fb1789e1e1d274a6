#pragma once

#include <elf.h>

#include "formats/native/container.hpp"

namespace zeshim::native {

inline std::size_t relocation_bytes(const Elf64_Shdr& list) {
    return list.sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
}

// The sections and symbols of an ELF file. Failures throw FormatError.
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

    // A name is cut at the length given here.
    std::string_view name(const Elf64_Shdr& section) const { return text(section.sh_name, 64); }
    std::string_view name(const Elf64_Sym& symbol) const { return text(symbol.st_name, 4096); }
    // Returns a string from the zebin's one string table, cut at `longest` bytes.
    std::string_view text(std::size_t offset, std::size_t longest) const {
        const ByteView strings = content((*this)[header_.e_shstrndx]);
        const ByteView rest = strings.subspan(std::min(offset, strings.size()));
        return padded_text(rest.first(std::min(rest.size(), longest)));
    }

    // Reads the first symbol table, since ELF allows only one.
    std::vector<Elf64_Sym> symbols() const {
        std::size_t index = 0;
        while (index < size() && (*this)[index].sh_type != SHT_SYMTAB) ++index;
        const ByteView table = index < size() ? content((*this)[index]) : ByteView();
        std::vector<Elf64_Sym> all(table.size() / sizeof(Elf64_Sym));
        if (!all.empty()) std::memcpy(all.data(), table.data(), all.size() * sizeof(Elf64_Sym));
        return all;
    }

    // In a list without addends, each addend reads as zero.
    std::vector<Elf64_Rela> relocations(const Elf64_Shdr& list) const {
        const ByteView entries = content(list);
        const std::size_t bytes = relocation_bytes(list);
        std::vector<Elf64_Rela> all(entries.size() / bytes);
        for (std::size_t i = 0; i < all.size(); ++i)
            std::memcpy(&all[i], &entries[i * bytes], bytes);
        return all;
    }

private:
    ByteView elf_;
    Elf64_Ehdr header_;
    ByteView table_;
};

}  // namespace zeshim::native
