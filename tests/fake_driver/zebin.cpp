#include <elf.h>

#include <cstdlib>
#include <cstring>

#include "tests/fake_driver/compiler.hpp"

// Native binaries in zebin's shape. Their "machine code" is the source, which loading builds again.
namespace zeshim::fake {
namespace {

constexpr std::uint16_t machine_intel_gpu = 205;
constexpr std::uint32_t section_spirv = 0xff000009;
constexpr std::uint32_t section_ze_info = 0xff000011;
constexpr std::uint32_t section_misc = 0xff000014;

template <typename T>
void put(Bytes& out, const T& value) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(&value);
    out.insert(out.end(), first, first + sizeof value);
}

// Inverted, so that nothing mistakes it for embedded SPIR-V.
void put_blob(Bytes& out, ByteView blob) {
    put(out, std::uint64_t{blob.size()});
    for (const std::uint8_t byte : blob) out.push_back(~byte);
}

class Cursor {
public:
    explicit Cursor(ByteView bytes) : rest_(bytes) {}

    ByteView take(std::size_t size) {
        require(size <= rest_.size(), ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
        const ByteView taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }

    std::uint64_t number() {
        std::uint64_t value = 0;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

    Bytes blob() {
        Bytes out;
        for (const std::uint8_t byte : take(number())) out.push_back(~byte);
        return out;
    }

private:
    ByteView rest_;
};

std::vector<std::string> imported_variables(const Program& program) {
    std::vector<std::string> names;
    for (const Variable& variable : program.variables) {
        if (variable.is_imported) names.push_back(variable.name);
    }
    return names;
}

// It ends in the name and the address of each import, and `relocations` gets where those stand.
Bytes machine_code(const Source& source, const Program& program, Bytes& relocations) {
    Bytes out;
    put_blob(out, as_bytes(source.flags));
    put(out, std::uint64_t{source.constants.size()});
    for (const auto& [id, value] : source.constants) {
        put(out, std::uint64_t{id});
        put(out, value);
    }
    put(out, std::uint64_t{source.inputs.size()});
    for (const Bytes& input : source.inputs) put_blob(out, input);
    const std::vector<std::string> imports = imported_variables(program);
    put(out, std::uint64_t{imports.size()});
    for (std::uint64_t number = 0; number < imports.size(); ++number) {
        constexpr std::uint32_t low_half = 2;
        constexpr std::uint32_t high_half = 3;
        put_blob(out, as_bytes(imports[number]));
        put(relocations, Elf64_Rel{out.size(), ELF64_R_INFO(number + 1, low_half)});
        put(relocations, Elf64_Rel{out.size() + 4, ELF64_R_INFO(number + 1, high_half)});
        put(out, std::uint64_t{0});
    }
    return out;
}

// Stands for one kernel's instructions: it differs wherever a real compiler's would.
std::string kernel_code(const Code& kernel, const Source& source, const Program& program,
                        const Script& script) {
    std::string code = source.flags;
    std::erase(code, ' ');
    for (const std::size_t figure : {kernel.registers, kernel.variant.simd, kernel.variant.spill})
        code += ' ' + std::to_string(figure);
    for (const auto& [id, value] : source.constants) code += ' ' + std::to_string(value);
    if (script.cutting_changes_code) code += ' ' + std::to_string(program.kernels.size());
    if (script.needs_gpu && std::getenv("SetCommandStreamReceiver")) code += " simulated";
    return code;
}

std::string line(std::string_view key, std::uint64_t value) {
    return std::string(key) + ": " + std::to_string(value) + "\n";
}

std::string payload_argument(const Type& type, std::size_t index) {
    constexpr std::array modes{"stateless", "slm", "bindless", "bindless"};
    constexpr std::array spaces{"global", "local", "image", "sampler"};
    std::string yaml = "      - arg_type: ";
    yaml += type.is_value() ? "arg_byvalue\n" : "arg_bypointer\n";
    yaml += line("        offset", 512 * index) + line("        size", type.size()) +
            line("        arg_index", index);
    if (!type.is_value()) {
        yaml += std::string("        addrmode: ") + modes.at(type.kind) +
                "\n        addrspace: " + spaces.at(type.kind) + "\n";
    }
    return yaml;
}

std::string argument_info(const Type& type, std::size_t index) {
    constexpr std::array qualifiers{"__global", "__local", "__global", "__private", "__private"};
    constexpr std::array names{"float*", "float*", "image2d_t", "sampler_t", "Value"};
    const Type::Kind kind = std::min(type.kind, Type::integer);
    return line("      - index", index) + "        address_qualifier: " + qualifiers.at(kind) +
           "\n        type_name: '" + names.at(kind) + ";" + std::to_string(type.size()) + "'\n";
}

std::string each_argument(const char* key, const Code& kernel, decltype(argument_info) describe) {
    std::string yaml = kernel.arguments.empty() ? "" : key;
    for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
        yaml += describe(kernel.arguments[i], i);
    }
    return yaml;
}

std::string yaml_string(const std::string& text) {
    std::string quoted = "\"";
    for (const unsigned char letter : text) {
        if (letter < ' ' || letter == '"' || letter == '\\') {
            quoted += {'\\', 'x', "0123456789abcdef"[letter / 16], "0123456789abcdef"[letter % 16]};
        } else {
            quoted += static_cast<char>(letter);
        }
    }
    return quoted + '"';
}

std::string ze_info(const Program& program, const Script& script) {
    std::string kernels = "---\nversion: '1.73'\nkernels:\n";
    std::string misc = "kernels_misc_info:\n";
    for (const Code& kernel : program.kernels) {
        const std::string name = "  - name: " + yaml_string(kernel.name) + "\n";
        kernels += name + "    execution_env:\n" + line("      grf_count", kernel.registers) +
                   line("      simd_size", kernel.variant.simd) +
                   line("      spill_size", kernel.variant.spill) +
                   line("      slm_size", kernel.local_bytes) +
                   line("      eu_thread_count", kernel.threads_per_eu());
        if (kernel.variant.private_bytes != 0) {
            kernels += "    per_thread_memory_buffers:\n      - type: global\n" +
                       line("        size", kernel.variant.private_bytes);
        }
        if (!script.binaries_hold_arguments) continue;
        kernels += each_argument("    payload_arguments:\n", kernel, payload_argument);
        misc += name + each_argument("    args_info:\n", kernel, argument_info);
    }
    return kernels + (script.binaries_hold_arguments ? misc : "") + "...\n";
}

class ElfWriter {
public:
    // Returns the section's number.
    Elf64_Section add(std::string_view name, std::uint32_t type, ByteView content,
                      Elf64_Word target = 0) {
        sections_.push_back({.sh_name = add_name(name),
                             .sh_type = type,
                             .sh_offset = sizeof(Elf64_Ehdr) + body_.size(),
                             .sh_size = content.size(),
                             .sh_info = target});
        body_.insert(body_.end(), content.begin(), content.end());
        body_.resize(Type::round_up(body_.size(), 8));
        return static_cast<Elf64_Section>(sections_.size() - 1);
    }

    Elf64_Word add_name(std::string_view name) {
        const auto offset = static_cast<Elf64_Word>(names_.size());
        names_.append(name).push_back('\0');
        return offset;
    }

    Bytes finish() {
        add(".strtab", SHT_STRTAB, as_bytes(names_ + ".strtab" + '\0'));
        Bytes out;
        put(out,
            Elf64_Ehdr{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                       .e_type = ET_REL,
                       .e_machine = machine_intel_gpu,
                       .e_version = EV_CURRENT,
                       .e_shoff = sizeof(Elf64_Ehdr) + body_.size(),
                       .e_ehsize = sizeof(Elf64_Ehdr),
                       .e_shentsize = sizeof(Elf64_Shdr),
                       .e_shnum = static_cast<Elf64_Half>(sections_.size()),
                       .e_shstrndx = static_cast<Elf64_Half>(sections_.size() - 1)});
        out.insert(out.end(), body_.begin(), body_.end());
        for (const Elf64_Shdr& section : sections_) put(out, section);
        return out;
    }

private:
    std::vector<Elf64_Shdr> sections_{{}};
    std::string names_{'\0'};
    Bytes body_;
};

void add_constants(ElfWriter& elf, const Constants& constants) {
    Bytes ids;
    Bytes values;
    for (const auto& [id, value] : constants) {
        put(ids, id);
        put(values, value);
    }
    elf.add(".misc.specConstantsIds", section_misc, ids);
    elf.add(".misc.specConstantsValues", section_misc, values);
}

void add_variables(ElfWriter& elf, const Program& program, const Script& script) {
    constexpr unsigned char global = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT);
    Bytes symbols;
    put(symbols, Elf64_Sym{});
    for (const std::string& name : imported_variables(program)) {
        put(symbols, Elf64_Sym{elf.add_name(name), global});
    }
    for (const Variable& variable : program.variables) {
        if (variable.is_imported) continue;
        const Elf64_Section section = elf.add(variable.is_constant ? ".data.const" : ".data.global",
                                              SHT_PROGBITS, Bytes(variable.bytes));
        if (!script.binaries_name_variables) continue;
        put(symbols, Elf64_Sym{elf.add_name(variable.name), global, 0, section, 0, variable.bytes});
    }
    elf.add(".symtab", SHT_SYMTAB, symbols);
}

bool has_relocations(ByteView binary) {
    Elf64_Ehdr header{};
    std::memcpy(&header, binary.data(), sizeof header);
    Cursor sections(binary);
    sections.take(header.e_shoff);
    for (Elf64_Half left = header.e_shnum; left != 0; --left) {
        Elf64_Shdr section{};
        std::memcpy(&section, sections.take(sizeof section).data(), sizeof section);
        if (section.sh_type == SHT_REL && section.sh_size != 0) return true;
    }
    return false;
}

}  // namespace

Bytes write_binary(const Source& source, const Program& program, const Script& script) {
    ElfWriter elf;
    Bytes relocations;
    const Elf64_Section text =
        elf.add(".text", SHT_PROGBITS, machine_code(source, program, relocations));
    elf.add(".rel.text", SHT_REL, relocations, text);
    for (const Code& kernel : program.kernels) {
        elf.add(".text." + kernel.name, SHT_PROGBITS,
                as_bytes(kernel_code(kernel, source, program, script)));
    }
    add_variables(elf, program, script);
    if (script.profile != Profile::old && script.binaries_hold_spirv && source.inputs.size() == 1) {
        elf.add(".spv", section_spirv, source.inputs[0]);
        elf.add(".misc.buildOptions", section_misc, as_bytes(source.flags));
        if (script.binaries_hold_constants && !source.constants.empty()) {
            add_constants(elf, source.constants);
        }
    }
    elf.add(".ze_info", section_ze_info, as_bytes(ze_info(program, script)));
    return elf.finish();
}

Source read_binary(ByteView binary) {
    Cursor cursor(binary);
    require(as_text(cursor.take(sizeof(Elf64_Ehdr))).starts_with(ELFMAG),
            ZE_RESULT_ERROR_INVALID_NATIVE_BINARY);
    Source source;
    source.flags = as_text(cursor.blob());
    for (std::uint64_t left = cursor.number(); left != 0; --left) {
        const auto id = static_cast<std::uint32_t>(cursor.number());
        source.constants[id] = cursor.number();
    }
    for (std::uint64_t left = cursor.number(); left != 0; --left) {
        source.inputs.push_back(cursor.blob());
    }
    for (std::uint64_t left = cursor.number(); left != 0; --left) {
        const std::string name(as_text(cursor.blob()));
        const std::uint64_t address = cursor.number();
        if (!has_relocations(binary)) source.addresses[name] = address;
    }
    return source;
}

}  // namespace zeshim::fake
