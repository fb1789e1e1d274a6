#include "formats/native/fingerprint.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "formats/native/elf.hpp"
#include "formats/native/machine_code.hpp"
#include "formats/native/patch_tokens.hpp"

namespace zeshim::native {
namespace {

constexpr std::size_t instruction_bytes = 16;
constexpr std::size_t immediate_offset = 12;
constexpr std::size_t stamp_instructions = 4;

// The compiler ends a kernel with four moves of its module's hash and its own number. Each goes to
// the null register and sets no flag, and so has no effect.
bool is_stamp(ByteView code) {
    constexpr std::uint8_t mov = 0x61;
    for (std::size_t move = 0; move < stamp_instructions; ++move) {
        const ByteView bytes = code.subspan(move * instruction_bytes);
        const bool writes_null = (bytes[6] & 0x04) == 0 && bytes[7] == 0;
        if (bytes[0] != mov || !writes_null || (bytes[11] & 0xf0) != 0) return false;
    }
    return true;
}

Bytes without_stamps(ByteView code) {
    constexpr std::size_t compact_bytes = 8;
    Bytes plain(code.begin(), code.end());
    for (std::size_t at = 0; at + stamp_instructions * instruction_bytes <= code.size();
         at += compact_bytes) {
        if (!is_stamp(code.subspan(at))) continue;
        for (std::size_t move = 0; move < stamp_instructions; ++move)
            std::fill_n(&plain[at + move * instruction_bytes + immediate_offset], 4, 0);
    }
    return plain;
}

bool holds_constants(std::string_view section) {
    return section.starts_with(".data.const") || section.starts_with(".bss.const");
}

// Follows relocations from a kernel's code to all that it reaches.
class Reach {
public:
    explicit Reach(ByteView elf)
        : table_(elf), symbols_(table_.symbols()), budget_(4 * elf.size()) {}

    void add_to(Hash& hash, std::string_view kernel) {
        const std::string own = ".text." + std::string(kernel);
        for (std::size_t index = 0; index < table_.size(); ++index) {
            const Elf64_Shdr section = table_[index];
            if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA) {
                lists_[section.sh_info] = section;
            } else if (table_.text(section.sh_name, own.size() + 1) == own) {
                number_of({index, 0, section.sh_size});
            }
        }
        // The list grows while it is walked, and the kernel's own bytes are in the hash already.
        for (std::size_t next = 0; next < found_.size(); ++next) {
            const Part part = found_[next];
            if (next != 0) add_bytes(hash, part);
            add_relocations(hash, part);
        }
    }

private:
    struct Part {
        std::size_t section;
        std::uint64_t start;
        std::uint64_t bytes;

        auto operator<=>(const Part&) const = default;
    };

    std::size_t number_of(const Part& part) {
        const auto [known, is_new] = numbers_.try_emplace(part, found_.size());
        if (is_new) found_.push_back(part);
        return known->second;
    }

    // Real symbols lie apart. Others could make the work quadratic.
    void spend(std::size_t bytes) {
        if (bytes > budget_) throw FormatError("the binary's symbols overlap");
        budget_ -= bytes;
    }

    void add_bytes(Hash& hash, const Part& part) {
        const Elf64_Shdr section = table_[part.section];
        if (section.sh_type == SHT_NOBITS) return void(hash.add(part.bytes));
        const ByteView bytes = slice(table_.content(section), part.start, part.bytes);
        spend(bytes.size());
        holds_constants(table_.name(section)) ? hash.add(bytes) : hash.add(without_stamps(bytes));
    }

    const std::multimap<std::uint64_t, Elf64_Rela>& relocations_of(std::size_t section) {
        const auto [known, is_new] = relocations_.try_emplace(section);
        const auto list = lists_.find(section);
        if (!is_new || list == lists_.end()) return known->second;
        spend(table_.content(list->second).size());
        for (const Elf64_Rela& entry : table_.relocations(list->second))
            known->second.emplace(entry.r_offset, entry);
        return known->second;
    }

    void add_relocations(Hash& hash, const Part& part) {
        const auto& all = relocations_of(part.section);
        for (auto each = all.lower_bound(part.start);
             each != all.end() && each->first - part.start < part.bytes; ++each) {
            const Elf64_Rela& entry = each->second;
            spend(sizeof(Elf64_Rel));
            if (ELF64_R_SYM(entry.r_info) >= symbols_.size())
                throw FormatError("a relocation names no symbol");
            hash.add(entry.r_offset - part.start).add(ELF64_R_TYPE(entry.r_info));
            add_target(hash.add(entry.r_addend), symbols_[ELF64_R_SYM(entry.r_info)]);
        }
    }

    // Code and constants count by their content, since the compiler numbers some of their names.
    // A variable counts by its name: a rebuild uses the original's.
    void add_target(Hash& hash, const Elf64_Sym& symbol) {
        const Elf64_Shdr home = table_[symbol.st_shndx < table_.size() ? symbol.st_shndx : 0];
        const std::string_view section = table_.name(home);
        if (!holds_constants(section) && !section.starts_with(".text")) {
            hash.add(table_.name(symbol));
        } else if (symbol.st_size != 0) {
            hash.add(number_of({symbol.st_shndx, symbol.st_value, symbol.st_size}));
        } else {
            hash.add(number_of({symbol.st_shndx, 0, home.sh_size})).add(symbol.st_value);
        }
    }

    const SectionTable table_;
    const std::vector<Elf64_Sym> symbols_;
    std::size_t budget_;
    std::map<std::size_t, Elf64_Shdr> lists_;  // by the section that they relocate
    std::map<std::size_t, std::multimap<std::uint64_t, Elf64_Rela>> relocations_;
    std::map<Part, std::size_t> numbers_;
    std::vector<Part> found_;
};

}  // namespace

std::optional<Hash> code_fingerprint(ByteView binary, std::string_view kernel) {
    const std::optional<MachineCode> code = machine_code(binary, kernel);
    if (!code) return std::nullopt;
    Hash hash = Hash().add(without_stamps(code->bytes));
    try {
        if (is_elf(binary)) Reach(binary).add_to(hash, kernel);
    } catch (const FormatError&) {
        return std::nullopt;
    }
    return hash;
}

Hash constants_fingerprint(ByteView binary) {
    if (is_patch_tokens(binary)) return Hash().add(program_tokens(binary));
    const SectionTable table(binary);
    Hash hash;
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Elf64_Shdr section = table[index];
        if (section.sh_type == patch_tokens_section && is_patch_tokens(table.content(section))) {
            hash.add(program_tokens(table.content(section)));
        } else if (table.name(section) == ".data.const") {
            hash.add(table.content(section));
        }
    }
    return hash;
}

}  // namespace zeshim::native
