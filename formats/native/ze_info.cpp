#include "formats/native/ze_info.hpp"

#include <fmt/format.h>

#include <charconv>
#include <map>

#include "formats/native/arguments.hpp"
#include "formats/native/scratch.hpp"
#include "formats/native/yaml_cursor.hpp"

namespace zeshim::native {
namespace {

// From here on, execution_env has the exact spill and private sizes, and omits a zero.
constexpr std::uint32_t exact_scratch_revision = 39;
// The first revision that was seen to place a one-byte value as one byte.
constexpr std::uint32_t exact_pieces_revision = 73;

struct Description {
    bool has_code = false;
    bool has_call_stack = false;
    Figures figures;
    Scratch scratch;
    ArgumentEvidence arguments;
    Addressing addressing;
    Hash hash;
};

void read_execution_env(YamlCursor& yaml, Description& kernel) {
    Figures& figures = kernel.figures;
    yaml.each_key([&](std::string_view key) {
        if (key == "has_4gb_buffers") kernel.addressing.has_4gb_buffers = yaml.string() == "true";
        if (key == "has_stack_calls") kernel.has_call_stack = yaml.string() == "true";
        if (key == "grf_count") figures.registers = yaml.number();
        if (key == "simd_size") figures.simd = yaml.number();
        if (key == "spill_size") figures.spill_bytes = yaml.number();
        if (key == "private_size") figures.private_bytes = yaml.number();
        if (key == "slm_size") figures.local_bytes = yaml.number();
        if (key == "eu_thread_count") figures.threads_per_eu = yaml.number();
    });
}

ArgumentKind pointer_kind(std::string_view address_space, std::string_view address_mode) {
    if (address_space == "local" || address_mode == "slm") return ArgumentKind::local;
    if (address_space == "image") return ArgumentKind::image;
    if (address_space == "sampler") return ArgumentKind::sampler;
    const bool memory =
        address_space.empty() || address_space == "global" || address_space == "constant";
    return memory ? ArgumentKind::buffer : ArgumentKind::unknown;
}

void read_payload_argument(YamlCursor& yaml, Description& kernel) {
    ArgumentEvidence& arguments = kernel.arguments;
    std::string type;
    std::string address_space;
    std::string address_mode;
    std::optional<std::uint32_t> index;
    std::uint32_t size = 0;
    std::uint32_t source_offset = 0;
    yaml.each_key([&](std::string_view key) {
        if (key == "arg_type") type = yaml.string();
        if (key == "addrspace") address_space = yaml.string();
        if (key == "addrmode") address_mode = yaml.string();
        if (key == "arg_index") index = yaml.number();
        if (key == "size") size = yaml.number();
        if (key == "source_offset") source_offset = yaml.number();
    });
    kernel.addressing.is_bindless |= address_mode == "bindless";
    kernel.addressing.has_constant_base |= type == "const_base";
    if (!index) return;
    if (type == "arg_byvalue") arguments.place_bytes(*index, source_offset, size);
    if (type == "arg_bypointer") arguments.place(*index, pointer_kind(address_space, address_mode));
    if (type == "buffer_address") arguments.place(*index, ArgumentKind::buffer);
}

void read_memory_buffer(YamlCursor& yaml, Scratch& scratch) {
    std::string type;
    std::uint32_t size = 0;
    std::uint32_t slot = 0;
    bool per_item = false;
    yaml.each_key([&](std::string_view key) {
        if (key == "type") type = yaml.string();
        if (key == "size") size = yaml.number();
        if (key == "slot") slot = yaml.number();
        if (key == "is_simt_thread") per_item = yaml.string() == "true";
    });
    if (type == "scratch") (slot == 0 ? scratch.first_slot : scratch.second_slot) = size;
    if (type != "global") return;
    scratch.global = size;
    scratch.global_is_per_item = per_item;
}

void read_declared_argument(YamlCursor& yaml, ArgumentEvidence& arguments) {
    std::optional<std::uint32_t> index;
    std::string address_space;
    std::string type;
    yaml.each_key([&](std::string_view key) {
        if (key == "index") index = yaml.number();
        if (key == "address_qualifier") address_space = yaml.string();
        if (key == "type_name") type = yaml.string();
    });
    if (index) arguments.declare(*index, address_space, type);
}

// A kernel stands in two lists, `kernels` and `kernels_misc_info`, under the same name.
class Descriptions {
public:
    void read_entry(YamlCursor& yaml) {
        Description* kernel = nullptr;
        yaml.take_hash();
        yaml.each_key([&](std::string_view key) {
            if (key == "name") {
                kernel = &named(yaml.string());
            } else if (kernel != nullptr) {
                read_part(yaml, key, *kernel);
            } else {
                throw FormatError("cannot read .ze_info: a kernel does not start with its name");
            }
        });
        if (kernel) kernel->hash.add(yaml.take_hash());
    }

    std::vector<Kernel> kernels(std::uint32_t revision) const {
        std::vector<Kernel> kernels;
        for (const auto* entry : order_) {
            if (!entry->second.has_code) continue;
            kernels.push_back(finished(entry->first, entry->second, revision));
        }
        return kernels;
    }

private:
    Description& named(std::string name) {
        const auto [entry, added] = by_name_.try_emplace(std::move(name));
        if (added) order_.push_back(&*entry);
        return entry->second;
    }

    static void read_part(YamlCursor& yaml, std::string_view key, Description& kernel) {
        if (key == "execution_env") {
            kernel.has_code = true;
            read_execution_env(yaml, kernel);
        } else if (key == "payload_arguments") {
            yaml.each_item([&] { read_payload_argument(yaml, kernel); });
        } else if (key == "per_thread_memory_buffers") {
            yaml.each_item([&] { read_memory_buffer(yaml, kernel.scratch); });
        } else if (key == "args_info") {
            yaml.each_item([&] { read_declared_argument(yaml, kernel.arguments); });
        }
    }

    static Kernel finished(const std::string& name, const Description& description,
                           std::uint32_t revision) {
        Kernel kernel{name, description.figures,
                      description.arguments.signature(revision >= exact_pieces_revision)};
        kernel.addressing = description.addressing;
        kernel.has_call_stack = description.has_call_stack;
        kernel.description = description.hash;
        kernel.format = fmt::format("zebin 1.{}", revision);
        Figures& figures = kernel.figures;
        if (!figures.local_bytes) figures.local_bytes = 0;
        Scratch scratch = description.scratch;
        if (revision >= exact_scratch_revision) {
            // The vector back end, whose width is 1, records a spill only as scratch space.
            scratch.first_slot =
                figures.spill_bytes.value_or(figures.simd == 1U ? scratch.first_slot : 0);
            scratch.second_slot = figures.private_bytes.value_or(0);
        } else {
            kernel.spill_rounded = scratch.first_slot != 0;
        }
        scratch.fill(figures);
        kernel.handle_private_bytes = scratch.global_bytes(figures);
        return kernel;
    }

    std::map<std::string, Description> by_name_;
    std::vector<const std::pair<const std::string, Description>*> order_;
};

std::uint32_t parse_revision(std::string_view version) {
    std::uint32_t revision = 0;
    if (!version.starts_with("1.") ||
        std::from_chars(version.data() + 2, version.data() + version.size(), revision).ec !=
            std::errc{}) {
        throw FormatError("cannot read .ze_info: its version is not 1.x");
    }
    return revision;
}

}  // namespace

std::vector<Kernel> read_ze_info(std::string_view yaml) {
    YamlCursor cursor(yaml);
    Descriptions descriptions;
    std::uint32_t revision = 0;
    cursor.each_key([&](std::string_view key) {
        if (key == "version") revision = parse_revision(cursor.string());
        if (key == "kernels" || key == "kernels_misc_info") {
            cursor.each_item([&] { descriptions.read_entry(cursor); });
        }
    });
    return descriptions.kernels(revision);
}

}  // namespace zeshim::native
