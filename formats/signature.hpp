#pragma once

#include <cstdint>
#include <vector>

namespace zeshim {

enum class ArgumentKind : std::uint8_t { buffer, local, image, sampler, value, unknown };

struct Argument {
    ArgumentKind kind = ArgumentKind::unknown;
    // The size that zeKernelSetArgumentValue takes: 8 for a buffer, image or sampler, 0 for local
    // memory. A value's size covers every byte that the kernel reads, and never exceeds the
    // caller's object. It is 0 for a value that the kernel does not read and whose size is not
    // recorded.
    std::uint32_t size = 0;

    bool operator==(const Argument&) const = default;
};

using Signature = std::vector<Argument>;

}  // namespace zeshim
