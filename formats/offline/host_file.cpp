#include "formats/offline/host_file.hpp"

#include <algorithm>

#include "formats/native/elf.hpp"

namespace zeshim::offline {
namespace {

using native::read_at;
using native::SectionTable;

// An object's sections have no address yet. Theirs is their place in the file, after a base that no
// ordinary number in the data is likely to reach.
std::uint64_t address_of(ByteView file, const Elf64_Shdr& section) {
    constexpr std::uint64_t base = std::uint64_t{1} << 46;
    const bool is_placed =
        read_at<Elf64_Ehdr>(file, 0).e_type != ET_REL && (section.sh_flags & SHF_ALLOC) != 0;
    return is_placed ? section.sh_addr : base + section.sh_offset;
}

}  // namespace

bool is_host_elf(ByteView file) {
    constexpr std::size_t machine = offsetof(Elf64_Ehdr, e_machine);
    return native::is_elf(file) && file.size() >= machine + 2 &&
           read_at<std::uint16_t>(file, machine) == EM_X86_64;
}

HostFile::HostFile(Bytes file) : file_(std::move(file)) {
    const SectionTable table(file_);
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < table.size(); ++i) {
        const Elf64_Shdr section = table[i];
        if (section.sh_type == SHT_NOBITS || section.sh_size == 0 || i == 0) continue;
        const bool is_data = section.sh_type == SHT_PROGBITS &&
                             (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
        sections_.push_back(
            {table.name(section), address_of(file_, section), table.content(section), is_data});
        total += section.sh_size;
    }
    if (total > file_.size()) throw FormatError("its sections overlap");
    std::ranges::sort(sections_, {}, &Section::address);
    relocate();
}

void HostFile::relocate() {
    const SectionTable table(file_);
    const bool is_object = read_at<Elf64_Ehdr>(file_, 0).e_type == ET_REL;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> pointers;
    for (std::size_t i = 0; i < table.size(); ++i) {
        if (table[i].sh_type != SHT_RELA) continue;
        const std::uint64_t base = is_object ? address_of(file_, table[table[i].sh_info]) : 0;
        for (const Elf64_Rela& entry : table.relocations(table[i])) {
            auto value = static_cast<std::uint64_t>(entry.r_addend);
            if (ELF64_R_TYPE(entry.r_info) == R_X86_64_64) {
                const auto symbol =
                    read_at<Elf64_Sym>(table.content(table[table[i].sh_link]),
                                       ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym));
                if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= table.size()) continue;
                value +=
                    symbol.st_value + (is_object ? address_of(file_, table[symbol.st_shndx]) : 0);
            } else if (ELF64_R_TYPE(entry.r_info) != R_X86_64_RELATIVE) {
                continue;
            }
            pointers.emplace_back(base + entry.r_offset, value);
        }
    }
    for (const auto& [address, value] : pointers) {
        const ByteView slot = from(address);
        if (slot.size() >= sizeof value)
            std::memcpy(&file_[slot.data() - file_.data()], &value, sizeof value);
    }
}

ByteView HostFile::from(std::uint64_t address) const {
    const auto next = std::ranges::upper_bound(sections_, address, {}, &Section::address);
    if (next == sections_.begin()) return {};
    const Section& section = *std::prev(next);
    return section.bytes.subspan(
        std::min<std::uint64_t>(address - section.address, section.bytes.size()));
}

ByteView HostFile::between(std::uint64_t begin, std::uint64_t end) const {
    const ByteView rest = from(begin);
    return end >= begin && end - begin <= rest.size() ? rest.first(end - begin) : ByteView();
}

std::string_view HostFile::text_at(std::uint64_t address) const {
    const ByteView rest = from(address);
    return native::padded_text(rest.first(std::min<std::size_t>(rest.size(), 1 << 16)));
}

}  // namespace zeshim::offline
