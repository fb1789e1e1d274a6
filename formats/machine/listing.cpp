#include "formats/machine/listing.hpp"

#include <algorithm>

namespace zeshim::machine {

std::uint32_t Listing::peak_live() const { return live.empty() ? 0 : std::ranges::max(live); }

std::size_t Listing::position_of(std::uint32_t offset) const {
    return std::max<std::ptrdiff_t>(std::ranges::upper_bound(offsets, offset) - offsets.begin(),
                                    1) -
           1;
}

std::vector<FlowNode> read_flow(const Disassembly& code, Listing& listing) {
    listing.offsets = code.offsets();
    std::vector<FlowNode> nodes;
    for (const std::uint32_t offset : code.offsets()) {
        const std::string& text = listing.text.emplace_back(code.text(offset));
        FlowNode& node = nodes.emplace_back(FlowNode{read_operands(text, code.register_bytes())});
        for (const std::uint32_t target : code.targets(offset)) {
            // A call that is yet to be linked points at itself.
            if (target != offset) node.targets.push_back(listing.position_of(target));
        }
    }
    return nodes;
}

}  // namespace zeshim::machine
