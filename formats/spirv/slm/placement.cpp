#include "formats/spirv/slm/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "formats/spirv/slm/access.hpp"

namespace zeshim::spirv::slm {
namespace {

// Anything smaller costs a few registers at most. SYCL's ids and ranges are such arrays.
constexpr Word smallest_array = 32;
constexpr Word widest_unit = 8;
constexpr Word least_alignment = 16;

// What a family's accesses allow.
struct Grain {
    Word unit = widest_unit;  // divides the offset and the size of every access
    Word widest_number = 1;
    bool contiguous = false;  // some access cannot be taken apart

    void divide(std::uint64_t bytes) { unit = static_cast<Word>(std::gcd(unit, bytes)); }
    // A number in more than two pieces would cost more than the bank conflicts of a block.
    Word chosen_unit() const { return contiguous || widest_number > 2 * unit ? 0 : unit; }
};

class LayoutChooser {
public:
    LayoutChooser(const Index& index, const PointerFlow& flow)
        : index_(index), flow_(flow), grains_(flow.families.size()) {}

    std::vector<Placement> run() {
        for (const Array& array : flow_.arrays) {
            grains_[array.family].divide(array.alignment);
            grains_[array.family].divide(array.bytes);
        }
        for (const Function& function : index_.functions) {
            for (const Instruction& instruction : index_.body(function)) read(instruction);
        }
        // A copy goes unit by unit, so two interleaved sides must agree.
        for (const auto& [target, source] : copies_) {
            if (source->chosen_unit() != 0 && source->chosen_unit() != target->chosen_unit()) {
                target->contiguous = true;
            }
        }
        std::vector<Placement> placements;
        placements.reserve(grains_.size());
        for (const Grain& grain : grains_) placements.push_back({.unit = grain.chosen_unit()});
        return placements;
    }

private:
    Grain* grain_of(Id pointer) {
        const auto found = flow_.family_of.find(pointer);
        return found == flow_.family_of.end() ? nullptr : &grains_[found->second];
    }

    void read(const Instruction& instruction) {
        if (copies_memory(instruction)) read_copy(decode_copy(index_, instruction));
        const Word position = pointer_position(index_, instruction);
        Grain* grain = position == 0 ? nullptr : grain_of(instruction[position]);
        if (grain == nullptr) return;
        if (const auto transfer = decode_transfer(index_, instruction)) {
            grain->divide(transfer->alignment);
            grain->divide(transfer->component_bytes);
            grain->widest_number = std::max(grain->widest_number, transfer->component_bytes);
        } else {
            grain->contiguous = true;
        }
    }

    void read_copy(const Copy& copy) {
        Grain* target = grain_of(copy.target);
        Grain* source = grain_of(copy.source);
        for (Grain* side : {target, source}) {
            if (side == nullptr) continue;
            side->divide(copy.alignment);
            side->divide(copy.bytes.value_or(0));
            side->contiguous |= !copy.bytes;
        }
        if (target != nullptr && source != nullptr) copies_.emplace_back(target, source);
    }

    const Index& index_;
    const PointerFlow& flow_;
    std::vector<Grain> grains_;
    std::vector<std::pair<Grain*, Grain*>> copies_;
};

struct Candidate {
    std::size_t family = 0;
    std::uint64_t item_bytes = 0;
    std::uint64_t group_bytes = 0;
};

std::vector<Candidate> largest_first(const Plan& plan) {
    std::vector<Candidate> candidates;
    for (const Family& family : plan.flow.families) {
        Candidate candidate{.family = candidates.size()};
        for (const std::size_t number : family.arrays) {
            candidate.item_bytes += plan.flow.arrays[number].bytes;
            candidate.group_bytes += plan.group_bytes(plan.flow.arrays[number]);
        }
        candidates.push_back(candidate);
    }
    std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
        return a.item_bytes != b.item_bytes ? a.item_bytes > b.item_bytes : a.family < b.family;
    });
    return candidates;
}

std::string reason_to_stay(const Family& family, const Candidate& candidate, Word free_bytes) {
    if (!family.obstacle.empty()) return family.obstacle;
    if (candidate.item_bytes < smallest_array) return "it is too small to matter";
    if (candidate.group_bytes <= free_bytes) return {};
    return fmt::format(
        "it needs {} bytes of local memory{}, and {} are left", candidate.group_bytes,
        family.arrays.size() > 1 ? " with the arrays that share its pointers" : "", free_bytes);
}

}  // namespace

Word local_alignment(const Array& array) { return std::max(array.alignment, least_alignment); }

const Placement* Plan::placement_of(Id value) const {
    const auto found = flow.family_of.find(value);
    if (found == flow.family_of.end() || !placements[found->second].moves) return nullptr;
    return &placements[found->second];
}

Word Plan::slot_bytes(const Array& array) const {
    if (placements[array.family].interleaved()) return array.bytes;
    return static_cast<Word>(round_up(std::max<Word>(array.bytes, 1), array.alignment));
}

std::uint64_t Plan::group_bytes(const Array& array) const {
    const std::uint64_t bytes = std::uint64_t{slot_bytes(array)} * group_items;
    return round_up(std::max<std::uint64_t>(bytes, 1), local_alignment(array));
}

Plan plan_moves(const Index& index, const SlmLimits& limits) {
    Plan plan{.flow = trace_pointers(index), .group_items = limits.group_items};
    plan.placements = LayoutChooser(index, plan.flow).run();
    for (const Candidate& candidate : largest_first(plan)) {
        Placement& placement = plan.placements[candidate.family];
        placement.reason = reason_to_stay(plan.flow.families[candidate.family], candidate,
                                          limits.budget_bytes - plan.local_bytes);
        placement.moves = placement.reason.empty();
        if (placement.moves) plan.local_bytes += static_cast<Word>(candidate.group_bytes);
    }
    return plan;
}

}  // namespace zeshim::spirv::slm
