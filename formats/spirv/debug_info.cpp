#include "formats/spirv/debug_info.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace zeshim::spirv {
namespace {

// Scopes and calls nest far less, unless the module is damaged.
constexpr int deepest_nesting = 64;

bool has_literals(const Index& index, const Instruction& debug) {
    return index.instruction_set(debug[3]) == InstructionSet::debug_info;
}

bool is_source_file(std::string_view path) {
    constexpr std::array<std::string_view, 5> endings{".cpp", ".cc", ".cxx", ".C", ".cu"};
    return std::ranges::any_of(endings, [&](auto ending) { return path.ends_with(ending); });
}

Instruction function_of_scope(const Index& index, Id id) {
    Instruction scope = index.definition(id);
    for (int left = deepest_nesting; left > 0; --left) {
        if (is_debug(index, scope, debug_block)) {
            scope = index.definition(scope[8]);
        } else if (is_debug(index, scope, debug_block_discriminator)) {
            scope = index.definition(scope[7]);
        } else {
            break;
        }
    }
    return is_debug(index, scope, debug_function) ? scope : Instruction();
}

std::optional<std::string> place_if_lambda(const Index& index, Id scope) {
    const Instruction function = function_of_scope(index, scope);
    if (!function || !string_of(index, function[5]).starts_with("operator()")) return std::nullopt;
    // This is how a lambda is mangled as a template argument, so the function only launches
    // another.
    if (string_of(index, function[11]).find("EUl") != std::string_view::npos) return std::nullopt;
    const Instruction source = index.definition(function[7]);
    const std::string_view path =
        is_debug(index, source, debug_source) ? string_of(index, source[5]) : "";
    if (!is_source_file(path)) return std::nullopt;
    const std::int64_t line =
        has_literals(index, function) ? function[8] : index.integer(function[8]).value_or(0);
    return fmt::format("{}:{}", shorten(path.substr(path.rfind('/') + 1)), line);
}

// Goes from the innermost function out, along the calls that were inlined.
std::optional<std::string> outermost_lambda(const Index& index, const Instruction& scope) {
    std::optional<std::string> place = place_if_lambda(index, scope[5]);
    Instruction call = scope.size() > 6 ? index.definition(scope[6]) : Instruction();
    for (int left = deepest_nesting; left > 0 && is_debug(index, call, debug_inlined_at); --left) {
        // One version has a column before the scope.
        const Word at = index.is_debug_info(index.definition(call[6])) ? 6 : 7;
        if (auto outer = place_if_lambda(index, call[at])) place = std::move(outer);
        call = call.size() > at + 1 ? index.definition(call[at + 1]) : Instruction();
    }
    return place;
}

}  // namespace

bool is_debug(const Index& index, const Instruction& instruction, DebugInstruction kind) {
    return index.is_debug_info(instruction) && instruction[4] == kind;
}

std::string_view string_of(const Index& index, Id id) {
    const Instruction text = index.definition(id);
    return text.opcode() == spv::OpString ? text.string(2) : "";
}

std::optional<std::string> Module::lambda_place(const Kernel& kernel) const {
    const Index& index = *index_;
    if (!index.has_debug_info) return std::nullopt;
    for (const Instruction& instruction : index.body(index.implementation(kernel))) {
        if (!is_debug(index, instruction, debug_scope)) continue;
        if (auto place = outermost_lambda(index, instruction)) return place;
    }
    return std::nullopt;
}

}  // namespace zeshim::spirv
