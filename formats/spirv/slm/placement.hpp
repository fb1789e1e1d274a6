#pragma once

#include <string>
#include <vector>

#include "formats/spirv/private_to_slm.hpp"
#include "formats/spirv/slm/pointer_flow.hpp"

namespace zeshim::spirv::slm {

// Where a family's bytes lie in local memory. For work-item i of at most N:
//   interleaved   the unit at byte b is at  b * N + i * unit
//   one block     byte b is at              b + i * slot
// Both are linear in b, so pointer arithmetic and comparisons carry over with one scale factor.
struct Placement {
    bool moves = false;
    std::string reason;  // why the family does not move
    Word unit = 0;       // in bytes; 0 if each work-item has one block

    bool interleaved() const { return unit != 0; }
};

struct Plan {
    PointerFlow flow;
    std::vector<Placement> placements;  // for each family
    Word group_items = 0;
    Word local_bytes = 0;

    // Returns null unless the value derives from an array that moves.
    const Placement* placement_of(Id value) const;
    Word scale(const Placement& placement) const {
        return placement.interleaved() ? group_items : 1;
    }
    Word slot_bytes(const Array& array) const;
    std::uint64_t group_bytes(const Array& array) const;
};

Word local_alignment(const Array& array);

// Chooses each family's layout, and the families that fit the budget, largest first.
Plan plan_moves(const Index& index, const SlmLimits& limits);

}  // namespace zeshim::spirv::slm
