#include "formats/native/arguments.hpp"

#include <algorithm>
#include <charconv>

namespace zeshim::native {
namespace {

// Far above the 2 to 4 KiB that devices allow for all arguments together.
constexpr std::uint32_t max_value_bytes = 1U << 20;
constexpr std::uint32_t handle_bytes = 8;

ArgumentKind declared_kind(std::string_view address_space, std::string_view type) {
    if (address_space == "__local") return ArgumentKind::local;
    if (type == "sampler_t") return ArgumentKind::sampler;
    if (address_space == "__private") return ArgumentKind::value;
    if (type.starts_with("image") && type.ends_with("_t")) return ArgumentKind::image;
    if (address_space == "__global" || address_space == "__constant") return ArgumentKind::buffer;
    return ArgumentKind::unknown;
}

}  // namespace

void ArgumentEvidence::declare(std::uint32_t index, std::string_view address_space,
                               std::string_view type) {
    Facts& facts = facts_[index];
    const std::size_t semicolon = type.rfind(';');
    facts.declared = declared_kind(address_space, type.substr(0, semicolon));
    if (semicolon == std::string_view::npos) return;
    std::from_chars(type.data() + semicolon + 1, type.data() + type.size(), facts.declared_size);
}

void ArgumentEvidence::place(std::uint32_t index, ArgumentKind kind) {
    std::optional<ArgumentKind>& placed = facts_[index].placed;
    placed = placed.value_or(kind) == kind ? kind : ArgumentKind::unknown;
}

void ArgumentEvidence::place_bytes(std::uint32_t index, std::uint32_t source_offset,
                                   std::uint32_t size) {
    place(index, ArgumentKind::value);
    Facts& facts = facts_[index];
    facts.last_piece_offset = std::max<std::uint64_t>(facts.last_piece_offset, source_offset);
    facts.pieces_end = std::max(facts.pieces_end, std::uint64_t{source_offset} + size);
}

Argument ArgumentEvidence::judge(const Facts& facts, bool pieces_are_exact) {
    const ArgumentKind kind = facts.placed.value_or(facts.declared.value_or(ArgumentKind::unknown));
    if (kind == ArgumentKind::local || kind == ArgumentKind::unknown) return {kind, 0};
    if (kind != ArgumentKind::value) return {kind, handle_bytes};

    std::uint64_t size = facts.declared_size;
    if (size == 0 && !facts.placed) return {kind, 0};
    if (size == 0 && pieces_are_exact) size = facts.pieces_end;
    const std::uint64_t needed = pieces_are_exact ? facts.pieces_end : facts.last_piece_offset + 1;
    if (size < needed || size > max_value_bytes) return {};
    return {kind, static_cast<std::uint32_t>(size)};
}

std::optional<Signature> ArgumentEvidence::signature(bool pieces_are_exact) const {
    constexpr std::size_t most_unmentioned = 256;
    if (facts_.empty()) return Signature{};
    const std::size_t count = std::size_t{facts_.rbegin()->first} + 1;
    if (count > facts_.size() + most_unmentioned) return std::nullopt;
    // The driver ignores what is set for an argument of which the binary says nothing.
    Signature signature(count, Argument{ArgumentKind::value, 0});
    for (const auto& [index, facts] : facts_) signature[index] = judge(facts, pieces_are_exact);
    return signature;
}

}  // namespace zeshim::native
