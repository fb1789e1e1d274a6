#include "formats/native/linking.hpp"

#include <algorithm>

#include "formats/native/elf.hpp"

namespace zeshim::native {
namespace {

enum class Relocation : std::uint32_t { address = 1, low_half = 2, high_half = 3 };

bool is_writable_data(std::string_view section) {
    return section.starts_with(".data.global") || section.starts_with(".bss.global");
}

// Strings stay in the host's memory.
bool is_device_data(std::string_view section) {
    return is_writable_data(section) || section == ".data.const" || section == ".bss.const";
}

template <typename Plain>
void write_at(Bytes& bytes, std::uint64_t offset, const Plain& value) {
    slice(bytes, offset, sizeof value);
    std::memcpy(&bytes[offset], &value, sizeof value);
}

class Binder {
public:
    Binder(ByteView binary, const std::set<std::string>& symbols,
           const std::function<std::uint64_t(const std::string&)>& address_of)
        : table_(binary), address_of_(address_of), bound_(binary.begin(), binary.end()) {
        const std::vector<Elf64_Sym> all = table_.symbols();
        for (std::size_t number = 0; number < all.size(); ++number) {
            if (all[number].st_shndx != SHN_UNDEF) continue;
            const std::string name(table_.name(all[number]));
            if (const auto found = symbols.find(name); found != symbols.end()) {
                imports_[number].name = &*found;
            }
        }
    }

    Bytes run() {
        for (std::size_t index = 0; index < table_.size(); ++index) {
            const Elf64_Shdr list = table_[index];
            if (list.sh_type != SHT_REL && list.sh_type != SHT_RELA) continue;
            const std::string_view target = table_.name(table_[list.sh_info]);
            if (target.starts_with(".text") || is_device_data(target)) bind_list(index);
        }
        return std::move(bound_);
    }

private:
    struct Import {
        const std::string* name = nullptr;
        std::optional<std::uint64_t> address;
    };

    // What is bound leaves the list, or the driver would wait for a link.
    void bind_list(std::size_t index) {
        Elf64_Shdr list = table_[index];
        const std::vector<Elf64_Rela> entries = table_.relocations(list);
        // Real lists lie apart. Others could make the work quadratic.
        bytes_read_ += list.sh_size;
        if (bytes_read_ > bound_.size()) throw FormatError("the binary's relocations overlap");
        const std::size_t size = relocation_bytes(list);
        list.sh_size = 0;
        for (const Elf64_Rela& entry : entries) {
            const auto import = imports_.find(ELF64_R_SYM(entry.r_info));
            if (import == imports_.end()) {
                std::memcpy(&bound_[list.sh_offset + list.sh_size], &entry, size);
                list.sh_size += size;
                continue;
            }
            auto& [name, address] = import->second;
            if (!address) address = address_of_(*name);
            apply(table_[list.sh_info], entry, *address + entry.r_addend);
        }
        write_at(bound_, table_.header_offset(index), list);
    }

    void apply(const Elf64_Shdr& target, const Elf64_Rela& entry, std::uint64_t address) {
        switch (static_cast<Relocation>(ELF64_R_TYPE(entry.r_info))) {
            case Relocation::address:
                return patch(target, entry.r_offset, address);
            case Relocation::low_half:
                return patch(target, entry.r_offset, static_cast<std::uint32_t>(address));
            case Relocation::high_half:
                return patch(target, entry.r_offset, static_cast<std::uint32_t>(address >> 32));
        }
        throw FormatError("the binary has an unknown kind of relocation");
    }

    // As the driver does: code is overwritten, and data holds an offset to add to.
    template <typename Value>
    void patch(const Elf64_Shdr& target, std::uint64_t offset, Value value) {
        if (target.sh_type == SHT_NOBITS) throw FormatError("the binary relocates empty data");
        const auto before = read_at<Value>(table_.content(target), offset);
        if (is_device_data(table_.name(target))) value += before;
        write_at(bound_, target.sh_offset + offset, value);
    }

    const SectionTable table_;
    const std::function<std::uint64_t(const std::string&)>& address_of_;
    Bytes bound_;
    std::map<std::size_t, Import> imports_;  // by symbol number
    std::size_t bytes_read_ = 0;
};

}  // namespace

std::optional<Data> read_data(ByteView binary) {
    const auto is_ze_info = [](const Section& section) { return section.name == ".ze_info"; };
    if (!is_elf(binary) || std::ranges::none_of(read_vendor_sections(binary), is_ze_info)) {
        return std::nullopt;
    }
    const SectionTable table(binary);
    Data data;
    for (std::size_t index = 0; index < table.size(); ++index) {
        const Elf64_Shdr section = table[index];
        data.has_writable |= section.sh_size != 0 && is_writable_data(table.name(section));
    }
    for (const Elf64_Sym& symbol : table.symbols()) {
        if (ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL || symbol.st_shndx >= table.size())
            continue;
        const std::string_view section = table.name(table[symbol.st_shndx]);
        if (!is_device_data(section)) continue;
        data.symbols.emplace(table.name(symbol),
                             Data::Symbol{symbol.st_size, is_writable_data(section)});
    }
    return data;
}

Bytes bind_imports(ByteView binary, const std::set<std::string>& symbols,
                   const std::function<std::uint64_t(const std::string&)>& address_of) {
    return Binder(binary, symbols, address_of).run();
}

}  // namespace zeshim::native
