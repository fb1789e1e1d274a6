#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

// Reads the containers of native binaries: ELF and ar. Views point into the input.
namespace zeshim::native {

// Throws FormatError unless all of the range lies inside `bytes`.
ByteView slice(ByteView bytes, std::uint64_t offset, std::uint64_t size);

template <typename Plain>
Plain read_at(ByteView bytes, std::uint64_t offset) {
    Plain value{};
    std::memcpy(&value, slice(bytes, offset, sizeof value).data(), sizeof value);
    return value;
}

// Returns the text up to the first NUL.
std::string_view padded_text(ByteView bytes);

struct Section {
    std::uint32_t type = 0;
    std::string_view name;  // cut at 64 bytes
    ByteView bytes;
};

inline constexpr std::uint16_t intel_gpu_machine = 205;  // in an ELF header

bool is_elf(ByteView binary);
// Returns only the sections of Intel's own types.
std::vector<Section> read_vendor_sections(ByteView elf);
// Whether machine code ends elsewhere than its symbols say, as it does after code was spliced in.
bool has_resized_code(ByteView elf);

struct Archive {
    std::vector<ByteView> devices;
    ByteView generic_ir;  // an ELF file with the SPIR-V that `devices` were built from
};

bool is_archive(ByteView binary);
Archive read_archive(ByteView archive);
// Returns the archive with `device_binary` as its only device binary.
Bytes narrow_archive(ByteView archive, ByteView device_binary);

}  // namespace zeshim::native
