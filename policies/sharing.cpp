#include "policies/sharing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/native/linking.hpp"

namespace zeshim {
namespace {

// DPC++'s fallback for `assert`. A compiler that has its own drops it, from a sibling too.
constexpr std::string_view assert_state = "SPIR_AssertHappenedMem";

std::optional<native::Data> data_if_readable(ByteView binary) {
    try {
        return native::read_data(binary);
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

// The compiler may split or shrink a variable that is not exported.
bool can_borrow(const spirv::Variable& variable, const native::Data& data) {
    const auto symbol = data.symbols.find(variable.symbol);
    if (symbol == data.symbols.end()) return variable.symbol == assert_state;
    return variable.has_own_symbol && !variable.is_held_by_constant &&
           variable.bytes == symbol->second.bytes;
}

}  // namespace

Sharing plan_sharing(const std::vector<spirv::Variable>& state, ByteView own_binary) {
    const std::optional<native::Data> data = data_if_readable(own_binary);
    Sharing sharing;
    for (const spirv::Variable& variable : state) {
        if (data && !data->has_writable && !data->symbols.contains(variable.symbol)) continue;
        (data && can_borrow(variable, *data) ? sharing.borrowed : sharing.unshared)
            .insert(variable.symbol);
    }
    for (const std::string& symbol : sharing.unshared) sharing.borrowed.erase(symbol);
    if (!data) return sharing;
    for (const bool is_writable : {true, false}) {
        const auto reached = std::ranges::find_if(data->symbols, [&](const auto& entry) {
            return entry.second.is_writable == is_writable &&
                   (!is_writable || sharing.borrowed.contains(entry.first));
        });
        if (reached != data->symbols.end()) sharing.allocations.push_back(reached->first);
    }
    return sharing;
}

std::optional<Reason> why_no_sibling(const Sharing& sharing,
                                     const std::vector<spirv::Variable>& reached,
                                     const std::set<std::string>& exposed) {
    for (const spirv::Variable& variable : reached) {
        if (variable.holds_state && sharing.borrowed.contains(variable.symbol)) continue;
        if (variable.holds_state && sharing.unshared.contains(variable.symbol)) {
            return Reason{
                ReasonCode::shared_state,
                fmt::format("it reaches the variable {}, which cannot be lent to a rebuild",
                            variable.symbol)};
        }
        if (exposed.contains(variable.symbol) || exposed.contains(variable.host_name)) {
            return Reason{ReasonCode::shared_state,
                          fmt::format("the host has the address of {}, which a rebuild would copy",
                                      variable.symbol)};
        }
    }
    return std::nullopt;
}

}  // namespace zeshim
