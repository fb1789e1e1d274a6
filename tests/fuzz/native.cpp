#include "formats/native/binary.hpp"
#include "formats/native/fingerprint.hpp"
#include "formats/native/linking.hpp"
#include "formats/native/ze_info.hpp"
#include "tests/fuzz/target.hpp"

namespace zeshim::fuzz {

void exercise(ByteView input) {
    // Inside an ELF file, few mutations could change the text's length and keep the offsets.
    if (!native::is_native(input)) {
        native::read_ze_info(as_text(input));
        return;
    }
    allowing_refusal([&] {
        for (const native::Kernel& kernel : native::read_kernels(input))
            native::code_fingerprint(input, kernel.name);
    });
    allowing_refusal([&] { native::constants_fingerprint(input); });
    allowing_refusal([&] { native::read_data(input); });
    allowing_refusal([&] {
        // Every kernel of a current zebin refers to it.
        const Bytes bound =
            native::bind_imports(input, {"__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0"},
                                 [](const std::string&) { return 1; });
        require(bound.size() == input.size(), "binding keeps a binary's size");
    });
    if (const auto origin = native::read_origin(input)) {
        const ByteView spirv = origin->spirv;
        require(spirv.data() >= input.data() &&
                    spirv.data() + spirv.size() <= input.data() + input.size(),
                "the SPIR-V lies inside the binary");
    }
}

}  // namespace zeshim::fuzz
