#include "formats/offline/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libelf.h>

#include <array>
#include <list>
#include <map>

#include "formats/native/elf.hpp"
#include "formats/offline/locations.hpp"

namespace zeshim::offline {
namespace {

using native::read_at;
using native::SectionTable;

constexpr std::uint32_t patch_token_debug_section = 0xff000008;
constexpr std::size_t longest_symbol = 1 << 16;
constexpr int deepest_scope = 256;

}  // namespace

// An ELF file with DWARF, relocated and opened.
class DebugFile {
public:
    explicit DebugFile(ByteView elf) : bytes_(elf.begin(), elf.end()) {
        const SectionTable table(elf);
        for (std::size_t i = 0; i < table.size(); ++i) {
            if (table[i].sh_type == SHT_RELA) relocate(table, table[i]);
            if (table.name(table[i]) == ".debug_loc") {
                locations = native::slice(bytes_, table[i].sh_offset, table[i].sh_size);
            }
        }
        elf_version(EV_CURRENT);
        elf_.reset(elf_memory(reinterpret_cast<char*>(bytes_.data()), bytes_.size()));
        dwarf_.reset(dwarf_begin_elf(elf_.get(), DWARF_C_READ, nullptr));
        Dwarf_Off next = 0;
        std::size_t header = 0;
        for (Dwarf_Off start = 0; dwarf_ && dwarf_nextcu(dwarf_.get(), start, &next, &header,
                                                         nullptr, nullptr, nullptr) == 0;
             start = next) {
            Dwarf_Die unit;
            if (dwarf_offdie(dwarf_.get(), start + header, &unit) != nullptr) units.push_back(unit);
        }
    }

    std::vector<Dwarf_Die> units;
    ByteView locations;

private:
    // Each kernel's code starts at 0, so the addend is the whole value.
    void relocate(const SectionTable& table, const Elf64_Shdr& section) {
        const Elf64_Shdr target = table[section.sh_info];
        if (!table.name(target).starts_with(".debug_")) return;
        for (const Elf64_Rela& entry : table.relocations(section)) {
            const std::size_t size = ELF64_R_TYPE(entry.r_info) == 1 ? 8 : 4;
            native::slice(table.content(target), entry.r_offset, size);
            std::memcpy(&bytes_[target.sh_offset + entry.r_offset], &entry.r_addend, size);
        }
    }

    Bytes bytes_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
    std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf_{nullptr, dwarf_end};
};

namespace {

std::uint32_t number_of(Dwarf_Die& entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr_integrate(&entry, name, &attribute), &value);
    return static_cast<std::uint32_t>(value);
}

class UnitReader {
public:
    UnitReader(Dwarf_Die unit, ByteView locations) : unit_(unit), locations_(locations) {}

    std::optional<DebugInfo> read() && {
        Dwarf_Files* files = nullptr;
        Dwarf_Lines* lines = nullptr;
        std::size_t file_count = 0;
        std::size_t line_count = 0;
        if (dwarf_getsrclines(&unit_, &lines, &line_count) != 0 || line_count == 0 ||
            dwarf_getsrcfiles(&unit_, &files, &file_count) != 0) {
            return std::nullopt;
        }
        Dwarf_Attribute attribute;
        const char* const folder = dwarf_formstring(dwarf_attr(&unit_, DW_AT_comp_dir, &attribute));
        for (std::size_t i = 0; i < file_count; ++i) {
            const char* const name = dwarf_filesrc(files, i, nullptr, nullptr);
            std::string path = name != nullptr ? name : "";
            if (folder != nullptr && !path.starts_with('/') && !path.starts_with(folder)) {
                path.insert(0, std::string(folder) + '/');
            }
            info_.files.push_back(std::move(path));
        }
        for (std::size_t i = 0; i < line_count; ++i) add_row(dwarf_onesrcline(lines, i));
        add_children(unit_, 0);
        return std::move(info_);
    }

private:
    SourceLine source_line(std::size_t file, std::uint32_t line) const {
        return file < info_.files.size() ? SourceLine{static_cast<std::uint32_t>(file), line}
                                         : SourceLine{};
    }

    void add_row(Dwarf_Line* row) {
        Dwarf_Addr address = 0;
        Dwarf_Files* files = nullptr;
        std::size_t file = 0;
        int line = 0;
        bool is_end = false;
        dwarf_lineaddr(row, &address);
        dwarf_line_file(row, &files, &file);
        dwarf_lineno(row, &line);
        dwarf_lineendsequence(row, &is_end);
        info_.rows.push_back(
            {static_cast<std::uint32_t>(address), source_line(file, is_end ? 0 : line)});
    }

    void add_call(Dwarf_Die& call) {
        const SourceLine caller =
            source_line(number_of(call, DW_AT_call_file), number_of(call, DW_AT_call_line));
        Dwarf_Addr base = 0;
        Dwarf_Addr begin = 0;
        Dwarf_Addr end = 0;
        for (std::ptrdiff_t next = 0;
             (next = dwarf_ranges(&call, next, &base, &begin, &end)) > 0;) {
            info_.calls.push_back(
                {static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(end), caller});
        }
    }

    bool is_spilled(Dwarf_Die& variable) const {
        Dwarf_Attribute location;
        Dwarf_Block block;
        Dwarf_Word list = 0;
        if (dwarf_attr(&variable, DW_AT_location, &location) == nullptr) return false;
        if (dwarf_formblock(&location, &block) == 0)
            return reaches_scratch({block.data, block.length});
        return dwarf_formudata(&location, &list) == 0 && list < locations_.size() &&
               list_reaches_scratch(locations_.subspan(list));
    }

    void add_variable(Dwarf_Die& variable) {
        info_.has_variables = true;
        const char* const name = dwarf_diename(&variable);
        if (name == nullptr || !is_spilled(variable)) return;
        info_.spilled.push_back({name, source_line(number_of(variable, DW_AT_decl_file),
                                                   number_of(variable, DW_AT_decl_line))});
    }

    void add_children(Dwarf_Die& parent, int depth) {
        Dwarf_Die child;
        if (depth == deepest_scope || dwarf_child(&parent, &child) != 0) return;
        do {
            const int tag = dwarf_tag(&child);
            if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) add_variable(child);
            if (tag == DW_TAG_inlined_subroutine) add_call(child);
            add_children(child, depth + 1);
        } while (dwarf_siblingof(&child, &child) == 0);
    }

    Dwarf_Die unit_;
    ByteView locations_;
    DebugInfo info_;
};

}  // namespace

struct DebugReader::Units {
    struct Unit {
        Dwarf_Die entry;
        ByteView locations;
    };

    // Names in units and in their relocations cannot be relied on. A unit has the size of its
    // kernel's symbol, and those of one size come in the same order.
    void add_zebin(ByteView elf) {
        DebugFile& file = files.emplace_back(elf);
        std::map<std::uint64_t, std::vector<Dwarf_Die>> units_by_size;
        for (Dwarf_Die& unit : file.units) {
            Dwarf_Addr size = 0;
            if (dwarf_highpc(&unit, &size) == 0) units_by_size[size].push_back(unit);
        }
        const SectionTable table(elf);
        std::map<std::uint64_t, std::vector<std::string_view>> kernels_by_size;
        for (const Elf64_Sym& symbol : table.symbols()) {
            if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value != 0) continue;
            kernels_by_size[symbol.st_size].push_back(table.text(symbol.st_name, longest_symbol));
        }
        for (const auto& [size, kernels] : kernels_by_size) {
            const std::vector<Dwarf_Die>& units = units_by_size[size];
            for (std::size_t i = 0; i < kernels.size() && kernels.size() == units.size(); ++i) {
                by_kernel.emplace(kernels[i], Unit{units[i], file.locations});
            }
        }
    }

    // A header that ends in the number of kernels; for each, three sizes, its name and an ELF file.
    void add_patch_token_data(ByteView data) {
        constexpr std::uint64_t header_bytes = 28;
        std::uint64_t at = header_bytes;
        for (auto count = read_at<std::uint32_t>(data, header_bytes - 4); count > 0; --count) {
            const auto [name_size, elf_size, rest] =
                read_at<std::array<std::uint32_t, 3>>(data, at);
            const std::string_view name =
                native::padded_text(native::slice(data, at + 12, name_size));
            at += 12 + round_up(name_size, 4);
            const DebugFile& file = files.emplace_back(native::slice(data, at, elf_size));
            if (!file.units.empty())
                by_kernel.emplace(name, Unit{file.units.front(), file.locations});
            at += std::uint64_t{elf_size} + rest;
        }
    }

    std::list<DebugFile> files;
    std::map<std::string, Unit> by_kernel;
};

DebugReader::DebugReader(ByteView binary) : units_(std::make_unique<Units>()) {
    if (!native::is_elf(binary)) return;
    try {
        const SectionTable table(binary);
        for (std::size_t i = 0; i < table.size() && units_->files.empty(); ++i) {
            if (table.name(table[i]) == ".debug_line") units_->add_zebin(binary);
            if (table[i].sh_type == patch_token_debug_section)
                units_->add_patch_token_data(table.content(table[i]));
        }
    } catch (const FormatError&) {
        return;
    }
}

DebugReader::~DebugReader() = default;

std::optional<DebugInfo> DebugReader::read(const std::string& kernel) const {
    const auto unit = units_->by_kernel.find(kernel);
    if (unit == units_->by_kernel.end()) return std::nullopt;
    return UnitReader(unit->second.entry, unit->second.locations).read();
}

}  // namespace zeshim::offline
