#include "formats/native/machine_code.hpp"

#include <string>

#include "formats/native/elf.hpp"
#include "formats/native/patch_tokens.hpp"

namespace zeshim::native {
namespace {

std::uint32_t note_value(ByteView notes, std::uint32_t type) {
    while (notes.size() >= sizeof(Elf64_Nhdr)) {
        const auto note = read_at<Elf64_Nhdr>(notes, 0);
        const std::uint64_t value = sizeof note + round_up(note.n_namesz, 4);
        if (note.n_type == type) return read_at<std::uint32_t>(notes, value);
        const std::uint64_t next = value + round_up(note.n_descsz, 4);
        notes = notes.subspan(std::min<std::uint64_t>(next, notes.size()));
    }
    return 0;
}

// Older compilers name only the product.
std::uint32_t core_family_in(ByteView notes) {
    constexpr std::uint32_t product_note = 1;
    constexpr std::uint32_t core_family_note = 2;
    if (const std::uint32_t named = note_value(notes, core_family_note)) return named;
    const std::uint32_t product = note_value(notes, product_note);
    if ((product >= 29 && product <= 33) || product == 1210) return 0x12;  // Tiger Lake to DG1
    if (product == 1270 || product == 1272) return 0xc07;                  // DG2 and Meteor Lake
    return product == 1271 ? 0xc08 : 0;                                    // Ponte Vecchio
}

std::optional<MachineCode> from_elf(ByteView elf, std::string_view kernel) {
    const SectionTable table(elf);
    const std::string wanted = ".text." + std::string(kernel);
    std::optional<ByteView> code;
    std::uint32_t core_family = 0;
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Elf64_Shdr section = table[index];
        if (section.sh_type == patch_tokens_section && is_patch_tokens(table.content(section))) {
            return patch_token_code(table.content(section), kernel);
        }
        if (table.name(section) == ".note.intelgt.compat") {
            core_family = core_family_in(table.content(section));
        } else if (table.text(section.sh_name, wanted.size() + 1) == wanted) {
            code = table.content(section);
        }
    }
    if (!code) return std::nullopt;
    return MachineCode{core_family, {code->begin(), code->end()}};
}

}  // namespace

std::vector<std::uint32_t> ip_versions(ByteView binary) {
    constexpr std::uint32_t ip_version_note = 6;
    std::vector<std::uint32_t> versions;
    for (const ByteView member :
         is_archive(binary) ? read_archive(binary).devices : std::vector{binary}) {
        if (!is_elf(member)) continue;
        const SectionTable table(member);
        for (std::size_t index = 0; index < table.size(); ++index) {
            if (table.name(table[index]) != ".note.intelgt.compat") continue;
            versions.push_back(note_value(table.content(table[index]), ip_version_note));
            break;
        }
    }
    return versions;
}

std::optional<MachineCode> machine_code(ByteView binary, std::string_view kernel) {
    try {
        if (is_patch_tokens(binary)) return patch_token_code(binary, kernel);
        return is_elf(binary) ? from_elf(binary, kernel) : std::nullopt;
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

}  // namespace zeshim::native
