#include "tests/fuzz/target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    zeshim::fuzz::allowing_refusal([&] { zeshim::fuzz::exercise({data, size}); });
    return 0;
}
