#include "formats/native/container.hpp"

#include <ar.h>
#include <elf.h>

#include <algorithm>
#include <charconv>
#include <iterator>

namespace zeshim::native {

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
    const auto header = read_at<Elf64_Ehdr>(elf, 0);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        throw FormatError("the native binary is not 64-bit little-endian ELF");
    }
    if (header.e_shnum == 0) return {};
    const ByteView table =
        slice(elf, header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
    const auto entry = [&](std::uint64_t index) {
        return read_at<Elf64_Shdr>(table, index * header.e_shentsize);
    };
    const Elf64_Shdr strings = entry(header.e_shstrndx);
    const ByteView names = slice(elf, strings.sh_offset, strings.sh_size);

    std::vector<Section> sections;
    for (std::uint64_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr section = entry(index);
        if (section.sh_type < first_vendor_type) continue;
        const ByteView name = names.subspan(std::min<std::size_t>(section.sh_name, names.size()));
        sections.push_back({section.sh_type,
                            padded_text(name.first(std::min(name.size(), longest_name))),
                            slice(elf, section.sh_offset, section.sh_size)});
    }
    return sections;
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
