#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>

#include "formats/signature.hpp"

namespace zeshim::native {

// Both binary formats describe an argument twice: as the source declared it, and as the driver must
// place it. Only the declaration has a value's true size; the placement decides how the driver
// treats the argument.
class ArgumentEvidence {
public:
    // `type` is a type's name and size, such as "float3;16".
    void declare(std::uint32_t index, std::string_view address_space, std::string_view type);
    void place(std::uint32_t index, ArgumentKind kind);
    void place_bytes(std::uint32_t index, std::uint32_t source_offset, std::uint32_t size);

    // Returns nothing if the indices make no sense. `pieces_are_exact` is false for older
    // compilers, which widen each placed piece of a value to four bytes.
    std::optional<Signature> signature(bool pieces_are_exact) const;

private:
    struct Facts {
        std::optional<ArgumentKind> declared;
        std::uint32_t declared_size = 0;
        std::optional<ArgumentKind> placed;
        std::uint64_t last_piece_offset = 0;
        std::uint64_t pieces_end = 0;
    };

    static Argument judge(const Facts& facts, bool pieces_are_exact);

    std::map<std::uint32_t, Facts> facts_;
};

}  // namespace zeshim::native
