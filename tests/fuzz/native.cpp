#include "formats/native/binary.hpp"
#include "formats/native/ze_info.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {

void exercise(ByteView input) {
    // Inside an ELF file, few mutations could change the text's length and keep the offsets.
    if (!native::is_native(input)) {
        native::read_ze_info(as_text(input));
        return;
    }
    allowing_refusal([&] { native::read_kernels(input); });
    if (const auto origin = native::read_origin(input)) {
        const ByteView spirv = origin->spirv;
        require(spirv.data() >= input.data() &&
                    spirv.data() + spirv.size() <= input.data() + input.size(),
                "the SPIR-V lies inside the binary");
    }
}

}  // namespace zeshim::fuzz
