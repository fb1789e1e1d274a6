#include "formats/offline/images.hpp"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <set>

#include "formats/native/binary.hpp"
#include "formats/native/elf.hpp"
#include "formats/offline/host_file.hpp"
#include "formats/spirv/module.hpp"

namespace zeshim::offline {
namespace {

using native::read_at;

constexpr std::string_view bundle_prefix = "__CLANG_OFFLOAD_BUNDLE__";
constexpr std::string_view openmp_image_prefix = "__openmp_offload_spirv_";
constexpr std::string_view packaged_section = ".llvm.offloading";
constexpr std::size_t most_properties = 64;

bool holds(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// The compiler's new offload driver names a section after the target alone, and release 2026
// keeps all of SYCL's images in one.
bool holds_images(std::string_view section) {
    const bool is_for_other_device = holds(section, "x86_64") || holds(section, "fpga") ||
                                     holds(section, "nvptx") || holds(section, "amdgcn");
    return !is_for_other_device &&
           (section.starts_with(bundle_prefix) || section.starts_with("spir64") ||
            section == packaged_section || section == "OFFLOAD_DEVICE_CODE");
}

bool is_compressed(ByteView code) { return as_text(code).starts_with("\x28\xb5\x2f\xfd"); }

// Other vendors' code is ELF too.
bool is_for_intel_gpu(ByteView code) {
    if (!native::is_elf(code)) return native::is_native(code);
    const auto machine = read_at<Elf64_Ehdr>(code, 0).e_machine;
    return machine == native::intel_gpu_machine || machine == EM_NONE ||
           read_at<Elf64_Ehdr>(code, 0).e_type >= ET_LOPROC;
}

// "N\0FORMAT\0COMPILE OPTIONS\0LINK OPTIONS", for the image in the section that ends in N.
std::map<std::string, std::string, std::less<>> openmp_options(ByteView notes) {
    constexpr std::uint32_t auxiliary = 3;
    std::map<std::string, std::string, std::less<>> options;
    while (notes.size() >= sizeof(Elf64_Nhdr)) {
        const auto note = read_at<Elf64_Nhdr>(notes, 0);
        const std::uint64_t start = sizeof note + round_up(note.n_namesz, 4);
        const std::string_view text = as_text(native::slice(notes, start, note.n_descsz));
        notes = notes.subspan(
            std::min<std::uint64_t>(start + round_up(note.n_descsz, 4), notes.size()));
        const std::size_t format_end = text.find('\0', text.find('\0') + 1);
        if (note.n_type != auxiliary || format_end == text.npos) continue;
        std::string& both = options[std::string(text.substr(0, text.find('\0')))] =
            text.substr(format_end + 1);
        std::ranges::replace(both, '\0', ' ');
    }
    return options;
}

class Collector {
public:
    void add_file(Bytes file) {
        switch (kind_of(file)) {
            case FileKind::host:
                return add_host_file(HostFile(std::move(file)));
            case FileKind::sycl_cache_entry:
                return add_cache_entry(file);
            case FileKind::archive:
                return add_archive(file);
            case FileKind::spirv:
            case FileKind::native:
                return keep(file, {});
            case FileKind::other:
                return;
        }
    }

    std::vector<Image> images;

private:
    // A static library, or else ocloc's binaries for several devices.
    void add_archive(ByteView archive) {
        const std::vector<ByteView> members = native::read_archive(archive).devices;
        if (std::ranges::none_of(members, is_host_elf)) return keep(archive, {});
        for (const ByteView member : members) {
            if (is_host_elf(member)) add_host_file(HostFile({member.begin(), member.end()}));
        }
    }

    // The number of binaries, then each after its size.
    void add_cache_entry(ByteView entry) {
        std::uint64_t at = 8;
        for (auto count = read_at<std::uint64_t>(entry, 0); count > 0; --count) {
            const ByteView binary = native::slice(entry, at + 8, read_at<std::uint64_t>(entry, at));
            keep(binary, {});
            at += 8 + binary.size();
        }
    }

    void add_host_file(const HostFile& file) {
        std::vector<const HostFile::Section*> bundles;
        for (const HostFile::Section& section : file.sections()) {
            if (holds_images(section.name)) bundles.push_back(&section);
        }
        std::set<std::uint64_t> described;  // the images' addresses
        for (const HostFile::Section& section : file.sections()) {
            if (!bundles.empty() && section.is_data && std::ranges::count(bundles, &section) == 0) {
                add_described(file, section, bundles, described);
            }
        }
        // An object that is yet to be linked has one image in each, and nothing that points there.
        if (!described.empty()) return;
        for (const HostFile::Section* bundle : bundles) {
            if (bundle->name == packaged_section && holds(as_text(bundle->bytes), "spir64")) {
                throw FormatError(
                    "it was compiled with --offload-new-driver; name the linked program");
            }
            add_embedded(bundle->bytes, {.runtime = runtime_of(*bundle)});
        }
    }

    static Runtime runtime_of(const HostFile::Section& bundle) {
        return holds(bundle.name, "openmp") ? Runtime::openmp : Runtime::sycl;
    }

    // Each runtime describes an image by a structure that holds its start and its end, side by
    // side.
    void add_described(const HostFile& file, const HostFile::Section& data,
                       const std::vector<const HostFile::Section*>& bundles,
                       std::set<std::uint64_t>& described) {
        for (std::size_t at = -data.address % 8; at + 16 <= data.bytes.size(); at += 8) {
            const auto [begin, end] = read_at<std::array<std::uint64_t, 2>>(data.bytes, at);
            if (begin < bundles.front()->address || end <= begin) continue;
            const auto* bundle = *std::prev(
                std::ranges::upper_bound(bundles, begin, {}, &HostFile::Section::address));
            if (end - bundle->address > bundle->bytes.size()) continue;
            Image image{.runtime = runtime_of(*bundle)};
            const ByteView code = file.between(begin, end);
            if (!describe_sycl(file, data.bytes, at, image) && !native::is_elf(code)) continue;
            if (described.insert(begin).second) add_embedded(code, std::move(image));
        }
    }

    // Before the pair: the target, compile options, link options and, until 2026, a manifest's two
    // ends. After it: the two ends of the kernels' names, and of the property sets.
    static bool describe_sycl(const HostFile& file, ByteView data, std::size_t pair, Image& image) {
        for (const std::size_t before : {40, 24}) {
            if (pair < before || pair + 48 > data.size()) continue;
            const auto [target, compile, link] =
                read_at<std::array<std::uint64_t, 3>>(data, pair - before);
            if (!file.text_at(target).starts_with("spir")) continue;
            image.options = fmt::format("{} {}", file.text_at(compile), file.text_at(link));
            const auto [begin, end] = read_at<std::array<std::uint64_t, 2>>(data, pair + 32);
            const ByteView sets = file.between(begin, end);
            for (std::size_t i = 0; i < std::min(sets.size() / 24, most_properties); ++i) {
                const auto [name, first, last] =
                    read_at<std::array<std::uint64_t, 3>>(sets, i * 24);
                if (file.text_at(name) == "SYCL/misc properties")
                    add_properties(file, file.between(first, last), image);
            }
            return true;
        }
        return false;
    }

    // A name, an address, a type, and a size in whose place a number stands itself.
    static void add_properties(const HostFile& file, ByteView list, Image& image) {
        for (std::size_t i = 0; i < std::min(list.size() / 32, most_properties); ++i) {
            const auto words = read_at<std::array<std::uint64_t, 4>>(list, i * 32);
            image.properties.emplace(file.text_at(words[0]).substr(0, 64),
                                     static_cast<std::uint32_t>(words[3]));
        }
    }

    void add_embedded(ByteView code, Image image) {
        const Bytes plain = is_compressed(code) ? decompress(code) : Bytes();
        if (is_compressed(code)) code = plain;
        if (native::is_elf(code) && add_openmp_images(code)) return;
        if (spirv::is_spirv(code) || is_bitcode(code) || is_for_intel_gpu(code))
            keep(code, std::move(image));
    }

    bool add_openmp_images(ByteView container) {
        const native::SectionTable table(container);
        std::map<std::string, std::string, std::less<>> options;
        for (std::size_t i = 0; i < table.size() && options.empty(); ++i) {
            if (table.name(table[i]) == ".note.inteloneompoffload")
                options = openmp_options(table.content(table[i]));
        }
        for (std::size_t i = 0; i < table.size() && !options.empty(); ++i) {
            std::string_view name = table.name(table[i]);
            if (!name.starts_with(openmp_image_prefix)) continue;
            name.remove_prefix(openmp_image_prefix.size());
            const ByteView code = table.content(table[i]);
            if (!spirv::is_spirv(code) && !is_for_intel_gpu(code)) continue;
            keep(code, {.runtime = Runtime::openmp,
                        .options = options[std::string(name.substr(0, name.find('_')))]});
        }
        return !options.empty();
    }

    // A frame cannot hold more than 128 KiB in three bytes, so a false size is refused unspent.
    Bytes decompress(ByteView frame) const {
        const unsigned long long size = ZSTD_getFrameContentSize(frame.data(), frame.size());
        if (size >= ZSTD_CONTENTSIZE_ERROR || size / ZSTD_BLOCKSIZE_MAX > frame.size() / 3) {
            throw FormatError("a compressed image has a damaged header");
        }
        require_room(size);
        Bytes plain(size);
        const std::size_t result =
            ZSTD_decompress(plain.data(), plain.size(), frame.data(), frame.size());
        if (ZSTD_isError(result) != 0) {
            throw FormatError(
                fmt::format("a compressed image is damaged: {}", ZSTD_getErrorName(result)));
        }
        return plain;
    }

    void require_room(std::uint64_t size) const {
        if (size > max_module_bytes) {
            throw FormatError(
                fmt::format("an image is larger than the limit of {} bytes", max_module_bytes));
        }
        if (total_bytes_ + size > max_host_file_bytes) {
            throw FormatError(fmt::format("its images are larger than the limit of {} bytes",
                                          max_host_file_bytes));
        }
    }

    void keep(ByteView code, Image image) {
        require_room(code.size());
        total_bytes_ += code.size() + image.options.size();
        image.code.assign(code.begin(), code.end());
        images.push_back(std::move(image));
    }

    std::uint64_t total_bytes_ = 0;
};

}  // namespace

FileKind kind_of(ByteView file) {
    constexpr std::uint64_t most_devices = 64;
    if (spirv::is_spirv(file)) return FileKind::spirv;
    if (is_host_elf(file)) return FileKind::host;
    if (native::is_archive(file)) return FileKind::archive;
    if (native::is_native(file)) return FileKind::native;
    const bool is_entry = file.size() > 16 && read_at<std::uint64_t>(file, 0) <= most_devices &&
                          native::is_native(file.subspan(16));
    return is_entry ? FileKind::sycl_cache_entry : FileKind::other;
}

bool is_bitcode(ByteView code) { return as_text(code).starts_with("BC\xc0\xde"); }

std::vector<Image> read_images(Bytes file) {
    Collector collector;
    collector.add_file(std::move(file));
    return std::move(collector.images);
}

}  // namespace zeshim::offline
