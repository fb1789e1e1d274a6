#include "formats/machine/decoder.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>

#include "formats/native/container.hpp"

namespace zeshim::machine {
namespace {

constexpr std::uint32_t xe_hpc = 0x1000004;

std::uint32_t platform_of(std::uint32_t core_family) {
    switch (core_family) {
        case 0x12:
            return 0x1000000;  // Xe-LP
        case 0xc05:
            return 0x1000001;  // Xe-HP
        case 0xc07:
            return 0x1000002;  // Xe-HPG
        case 0xc08:
            return xe_hpc;
        case 0xc09:
            return 0x2000000;  // Xe2
        case 0x1e00:
            return 0x3000000;  // Xe3
        case 0x2300:
            return 0x3000003;  // Xe3P
        default:
            throw FormatError(fmt::format("the instruction set {:#x} is unknown", core_family));
    }
}

struct Layout {
    std::vector<std::uint32_t> offsets;
    std::uint32_t end = 0;  // of the last instruction
};

// Padding is zeros, which need not come to whole instructions.
Layout lay_out(ByteView code) {
    constexpr std::uint32_t is_compact = 1U << 29;
    Layout layout;
    for (std::uint32_t offset = 0; offset + sizeof offset <= code.size();) {
        const auto first = native::read_at<std::uint32_t>(code, offset);
        const std::uint32_t next = offset + ((first & is_compact) != 0 ? 8 : 16);
        if (first != 0) {
            layout.offsets.push_back(offset);
            layout.end = next;
        }
        offset = next;
    }
    if (layout.end == 0 || layout.end > code.size()) throw FormatError("the code is cut short");
    return layout;
}

std::int32_t pc(std::uint32_t offset) { return static_cast<std::int32_t>(offset); }

}  // namespace

struct Decoder::Functions {
    template <typename Function>
    void bind(Function*& function, const char* name) {
        function = reinterpret_cast<Function*>(dlsym(library.get(), name));
    }

    std::unique_ptr<void, int (*)(void*)> library{nullptr, dlclose};
    void* (*create)(std::uint32_t, const void*, std::size_t, int*, char*, std::size_t,
                    std::uint32_t) = nullptr;
    void (*destroy)(void*) = nullptr;
    std::uint32_t (*targets)(const void*, std::int32_t, std::int32_t*) = nullptr;
    std::uint32_t (*send_descriptors)(const void*, std::int32_t, std::uint32_t*,
                                      std::uint32_t*) = nullptr;
    int (*sendg_descriptor)(const void*, std::int32_t, std::uint64_t*) = nullptr;
    std::size_t (*syntax)(const void*, std::int32_t, char*, std::size_t, std::uint32_t, void*,
                          void*) = nullptr;
};

Decoder::Decoder(const std::string& library) : functions_(std::make_unique<Functions>()) {
    Functions& all = *functions_;
    all.library.reset(dlopen(library.c_str(), RTLD_LAZY));
    if (!all.library) throw FormatError(dlerror());
    all.bind(all.create, "kv_create");
    all.bind(all.destroy, "kv_delete");
    all.bind(all.targets, "kv_get_inst_targets");
    all.bind(all.send_descriptors, "kv_get_send_descs");
    all.bind(all.sendg_descriptor, "kv_get_sendg_desc");  // only where there is such an instruction
    all.bind(all.syntax, "kv_get_inst_syntax");
    if (!all.create || !all.destroy || !all.targets || !all.send_descriptors || !all.syntax) {
        throw FormatError(library + " lacks the kernel-view functions");
    }
}

Decoder::~Decoder() = default;

Disassembly::Disassembly(const Decoder& decoder, const native::MachineCode& code)
    : functions_(*decoder.functions_),
      view_(nullptr, functions_.destroy),
      register_bytes_(platform_of(code.core_family) >= xe_hpc ? 64 : 32) {
    Layout layout = lay_out(code.bytes);
    offsets_ = std::move(layout.offsets);
    int status = 0;
    std::array<char, 256> error{};
    view_.reset(functions_.create(platform_of(code.core_family), code.bytes.data(), layout.end,
                                  &status, error.data(), error.size() - 1, 0));
    // It gives a view even of code that it could not decode.
    if (!view_ || status != 0) {
        const std::string_view words(error.data());
        throw FormatError(fmt::format("libiga failed with status {}: {}", status,
                                      words.substr(0, words.find('\n'))));
    }
}

std::vector<std::uint32_t> Disassembly::targets(std::uint32_t offset) const {
    std::array<std::int32_t, 3> found{};
    const std::uint32_t count = functions_.targets(view_.get(), pc(offset), found.data());
    return {found.begin(), found.begin() + std::min<std::size_t>(count, found.size())};
}

std::optional<std::uint32_t> Disassembly::send_descriptor(std::uint32_t offset) const {
    std::uint32_t extended = UINT32_MAX;
    std::uint32_t descriptor = UINT32_MAX;
    functions_.send_descriptors(view_.get(), pc(offset), &extended, &descriptor);
    return descriptor == UINT32_MAX ? std::nullopt : std::optional(descriptor);
}

std::optional<std::uint64_t> Disassembly::sendg_descriptor(std::uint32_t offset) const {
    std::uint64_t descriptor = 0;
    const bool has_one = functions_.sendg_descriptor &&
                         functions_.sendg_descriptor(view_.get(), pc(offset), &descriptor) == 0;
    return has_one ? std::optional(descriptor) : std::nullopt;
}

std::string Disassembly::text(std::uint32_t offset) const {
    std::array<char, 512> line{};
    functions_.syntax(view_.get(), pc(offset), line.data(), line.size() - 1, 0, nullptr, nullptr);
    return line.data();
}

}  // namespace zeshim::machine
