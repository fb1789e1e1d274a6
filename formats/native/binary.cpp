#include "formats/native/binary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/native/elf.hpp"
#include "formats/native/patch_tokens.hpp"
#include "formats/native/ze_info.hpp"

namespace zeshim::native {
namespace {

constexpr std::uint32_t options_section = 0xff000006;
constexpr std::uint32_t spirv_section = 0xff000009;
constexpr std::uint32_t constant_ids_section = 0xff00000b;
constexpr std::uint32_t constant_values_section = 0xff00000c;
constexpr std::uint32_t ze_info_section = 0xff000011;
constexpr std::uint32_t misc_section = 0xff000014;

// The sections that matter here, under either format's types and names.
struct Parts {
    std::optional<ByteView> ze_info;
    std::optional<ByteView> patch_tokens;
    std::vector<ByteView> spirv;
    ByteView options;
    ByteView constant_ids;
    ByteView constant_values;
};

Parts read_parts(ByteView binary) {
    Parts parts;
    if (is_patch_tokens(binary)) {
        parts.patch_tokens = binary;
        return parts;
    }
    if (!is_elf(binary)) throw FormatError("not a native binary for an Intel GPU");
    for (const Section& section : read_vendor_sections(binary)) {
        const auto is = [&](std::uint32_t type, std::string_view zebin_name) {
            return section.type == type ||
                   (section.type == misc_section && section.name == zebin_name);
        };
        if (section.type == ze_info_section) parts.ze_info = section.bytes;
        if (section.type == patch_tokens_section) parts.patch_tokens = section.bytes;
        if (section.type == spirv_section) parts.spirv.push_back(section.bytes);
        if (is(options_section, ".misc.buildOptions")) parts.options = section.bytes;
        if (is(constant_ids_section, ".misc.specConstantsIds")) parts.constant_ids = section.bytes;
        if (is(constant_values_section, ".misc.specConstantsValues")) {
            parts.constant_values = section.bytes;
        }
    }
    return parts;
}

// A single binary is an archive of one.
Archive unpack(ByteView binary) {
    if (binary.size() > max_module_bytes) {
        throw FormatError(
            fmt::format("the binary is larger than the limit of {} bytes", max_module_bytes));
    }
    Archive archive = is_archive(binary) ? read_archive(binary) : Archive{{binary}, {}};
    if (archive.devices.empty()) throw FormatError("the archive holds no device binary");
    return archive;
}

// The compiler gives this for a source file with no kernel.
bool is_empty_zebin(ByteView binary) {
    if (read_at<Elf64_Ehdr>(binary, 0).e_machine != intel_gpu_machine) return false;
    const SectionTable table(binary);
    for (std::size_t index = 0; index < table.size(); ++index) {
        if ((table[index].sh_flags & SHF_EXECINSTR) != 0) return false;
    }
    return table.size() > 0;
}

std::vector<Kernel> kernels_of(ByteView binary) {
    Parts parts = read_parts(binary);
    // Some tools put a zebin where the patch tokens used to be.
    if (parts.patch_tokens && is_elf(*parts.patch_tokens)) parts = read_parts(*parts.patch_tokens);
    std::vector<Kernel> kernels;
    if (parts.ze_info) {
        kernels = read_ze_info(padded_text(*parts.ze_info));
    } else if (parts.patch_tokens) {
        kernels = read_patch_tokens(*parts.patch_tokens);
    } else if (!is_empty_zebin(binary)) {
        throw FormatError("the ELF file holds no code for an Intel GPU");
    }
    std::erase_if(kernels, [](const Kernel& kernel) { return kernel.name == symbol_table_name; });
    return kernels;
}

void keep_what_agrees(Kernel& kernel, const Kernel& other) {
    for (const auto figure :
         {&Figures::registers, &Figures::simd, &Figures::spill_bytes, &Figures::private_bytes,
          &Figures::local_bytes, &Figures::threads_per_eu, &Figures::max_group_items}) {
        if (kernel.figures.*figure != other.figures.*figure) (kernel.figures.*figure).reset();
    }
    if (kernel.signature != other.signature) kernel.signature.reset();
    kernel.spill_rounded = kernel.spill_rounded || other.spill_rounded;
    kernel.handle_private_bytes = std::max(kernel.handle_private_bytes, other.handle_private_bytes);
}

std::optional<std::vector<SpecConstant>> constants_of(const Parts& parts) {
    if (parts.constant_ids.empty() && parts.constant_values.empty()) return std::nullopt;
    const std::size_t count = parts.constant_ids.size() / sizeof(std::uint32_t);
    if (parts.constant_ids.size() != count * sizeof(std::uint32_t) ||
        parts.constant_values.size() != count * sizeof(std::uint64_t)) {
        throw FormatError("the binary's specialisation constants are damaged");
    }
    std::vector<SpecConstant> constants;
    constants.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
        constants.push_back(
            {read_at<std::uint32_t>(parts.constant_ids, i * sizeof(std::uint32_t)),
             read_at<std::uint64_t>(parts.constant_values, i * sizeof(std::uint64_t))});
    }
    return constants;
}

std::optional<Origin> origin_of(ByteView binary, std::optional<ByteView> shared_spirv) {
    Parts parts = read_parts(binary);
    if (parts.spirv.empty() && shared_spirv) parts.spirv = {*shared_spirv};
    // Several were linked, with options of their own that are not recorded.
    if (parts.spirv.size() != 1 || parts.spirv[0].empty()) return std::nullopt;
    return Origin{parts.spirv[0], std::string(padded_text(parts.options)), constants_of(parts),
                  is_elf(binary) && has_resized_code(binary)};
}

bool same(const std::optional<Origin>& a, const std::optional<Origin>& b) {
    if (!a || !b) return !a && !b;
    const bool shared = a->spirv.data() == b->spirv.data() && a->spirv.size() == b->spirv.size();
    return (shared || as_text(a->spirv) == as_text(b->spirv)) && a->options == b->options &&
           a->constants == b->constants;
}

}  // namespace

bool is_native(ByteView binary) {
    return is_elf(binary) || is_archive(binary) || is_patch_tokens(binary);
}

std::vector<Kernel> read_kernels(ByteView binary) {
    std::vector<Kernel> kernels;
    std::map<std::string, std::size_t> positions;
    for (const ByteView member : unpack(binary).devices) {
        for (Kernel& kernel : kernels_of(member)) {
            const auto [position, added] = positions.try_emplace(kernel.name, kernels.size());
            if (added) {
                kernels.push_back(std::move(kernel));
            } else {
                keep_what_agrees(kernels[position->second], kernel);
            }
        }
    }
    return kernels;
}

std::map<std::string, Kernel> kernels_by_name(ByteView binary) {
    std::map<std::string, Kernel> kernels;
    try {
        for (const Kernel& kernel : read_kernels(binary)) kernels[kernel.name] = kernel;
    } catch (const FormatError&) {
        return {};
    }
    return kernels;
}

std::optional<Origin> read_origin(ByteView binary) {
    const Archive archive = unpack(binary);
    std::optional<ByteView> shared_spirv;
    if (is_elf(archive.generic_ir)) {
        if (const auto generic = origin_of(archive.generic_ir, {})) shared_spirv = generic->spirv;
    }
    std::optional<Origin> origin = origin_of(archive.devices.front(), shared_spirv);
    for (const ByteView member : std::span(archive.devices).subspan(1)) {
        const std::optional<Origin> other = origin_of(member, shared_spirv);
        if (!same(origin, other)) {
            throw FormatError("the archive's members were built from different SPIR-V or options");
        }
        if (origin && other) origin->code_resized |= other->code_resized;
    }
    return origin;
}

Bytes without_spirv(ByteView binary) {
    Bytes stripped(binary.begin(), binary.end());
    if (!is_elf(binary)) return stripped;
    const SectionTable table(binary);
    for (std::size_t index = 0; index < table.size(); ++index) {
        Elf64_Shdr section = table[index];
        if (section.sh_type != spirv_section) continue;
        section.sh_size = 0;
        std::memcpy(&stripped[table.header_offset(index)], &section, sizeof section);
    }
    return stripped;
}

}  // namespace zeshim::native
