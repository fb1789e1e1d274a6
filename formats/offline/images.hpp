#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.hpp"

// Finds the GPU code in the files that users have at hand.
namespace zeshim::offline {

// This limit applies to a host file, and to the sum of its images once they are decompressed.
inline constexpr std::size_t max_host_file_bytes = std::size_t{4} << 30;

enum class FileKind : std::uint8_t { other, spirv, native, archive, host, sycl_cache_entry };

// Needs only the first 64 bytes of the file.
FileKind kind_of(ByteView file);

enum class Runtime : std::uint8_t { none, sycl, openmp };

struct Image {
    Bytes
        code;  // SPIR-V, a native binary, or the LLVM bitcode of an object that is yet to be linked
    Runtime runtime = Runtime::none;
    std::string options;  // as the compiler left them for the runtime
    std::map<std::string, std::uint32_t, std::less<>> properties;  // SYCL's, such as optLevel
};

bool is_bitcode(ByteView code);

// Returns the file's images for Intel GPUs. A file of SPIR-V or a native binary is a single image.
// Throws FormatError.
std::vector<Image> read_images(Bytes file);

// Returns the options that the image's runtime gives the driver on a device of this family.
std::string runtime_options(const Image& image, std::string_view family);

}  // namespace zeshim::offline
