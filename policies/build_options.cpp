#include "policies/build_options.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"
#include "policies/device.hpp"

namespace zeshim::build_options {
namespace {

constexpr std::string_view blanks = " \t\r\n";

// Also takes apart `-option=value` and options quoted for a back end, as in -igc_opts 'A=1,B=2'.
std::vector<std::string_view> atoms(std::string_view flags) { return split(flags, " \t\r\n=,'\""); }

// The compiler takes "-", "-ze-", "-ze-intel-", "-ze-opt-", "-cl-" and "-cl-intel-" alike.
std::string_view stem(std::string_view word) {
    for (const std::string_view prefix : {"-", "-", "ze-", "cl-", "intel-", "opt-"}) {
        if (word.starts_with(prefix)) word.remove_prefix(prefix.size());
    }
    return word;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> stems) {
    return std::ranges::find(stems, stem(word)) != stems.end();
}

bool has_option(std::string_view flags, std::initializer_list<std::string_view> stems) {
    return std::ranges::any_of(atoms(flags), [&](auto word) { return is_one_of(word, stems); });
}

// An option keeps the words that follow it.
std::string sorted_options(std::string_view flags) {
    std::vector<std::string> options;
    for (const std::string_view word : split(flags, blanks)) {
        if (options.empty() || word.starts_with('-')) {
            options.emplace_back(word);
        } else {
            options.back().append(" ").append(word);
        }
    }
    std::ranges::sort(options);
    return joined(options, " ");
}

bool pins_module(std::string_view word) {
    return stem(word).ends_with("-GRF-per-thread") ||
           is_one_of(word, {"large-register-file", "doubleGRF", "double-GRF"});
}

bool pins_module_by_value(std::string_view word, std::string_view value) {
    return value != "auto" && value != "0" &&
           is_one_of(word,
                     {"exp-register-file-size", "register-file-size", "reqd-eu-thread-count",
                      "num-thread-per-eu", "TotalGRFNum", "maxGRFNum", "HWThreadNumberPerEU"});
}

bool matches_at(std::span<const std::string_view> words, std::string_view pattern,
                std::size_t& length) {
    const std::vector<std::string_view> globs = split(pattern, blanks);
    length = globs.size();
    return !globs.empty() && globs.size() <= words.size() &&
           std::ranges::equal(globs, words.first(length), [](auto glob, auto word) {
               return fnmatch(std::string(glob).c_str(), std::string(word).c_str(), 0) == 0;
           });
}

}  // namespace

std::optional<std::string> find_register_pin(std::string_view flags,
                                             std::optional<std::string_view> kernel) {
    const std::vector<std::string_view> words = atoms(flags);
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (pins_module(words[i])) return std::string(words[i]);
        if (i + 1 == words.size()) break;
        const std::string_view value = words[i + 1];
        const bool pins_kernel = is_one_of(words[i], {"large-grf-kernel", "regular-grf-kernel"}) &&
                                 (!kernel || kernel->find(value) != std::string_view::npos);
        if (pins_kernel || pins_module_by_value(words[i], value)) {
            return fmt::format("{} {}", words[i], value);
        }
    }
    return std::nullopt;
}

bool builds_library(std::string_view flags) {
    return has_option(flags, {"library-compilation", "create-library"});
}

bool selects_vector_backend(std::string_view flags) {
    return has_option(flags, {"vc-codegen", "cmc"});
}

std::optional<std::string> first_not_in(std::string_view flags, std::string_view others) {
    for (const std::string_view word : atoms(flags)) {
        if (word.starts_with('-') && !has_option(others, {stem(word)})) return std::string(word);
    }
    return std::nullopt;
}

void add(ModuleSource& source, std::string_view option) {
    // With a program descriptor, older drivers read only the inputs' flags, and all of them join
    // flags with no space between.
    (source.program ? source.inputs.back().flags : source.flags) += fmt::format(" {} ", option);
}

std::string canonical(const ModuleSource& source) {
    if (source.native) return {};
    std::string text = sorted_options(source.flags);
    std::string previous;
    for (const ModuleInput& input : source.inputs) {
        std::string own = sorted_options(input.flags);
        std::vector<SpecConstant> constants = input.constants;
        std::ranges::stable_sort(constants, {}, &SpecConstant::id);
        for (const SpecConstant& constant : constants)
            own += fmt::format("{}constant {}={}", own.empty() ? "" : " ", constant.id,
                               constant.value);
        if (source.program) text += "; " + (own == previous && !own.empty() ? "the same" : own);
        if (!source.program && !own.empty()) text += (text.empty() ? "" : " ") + own;
        previous = std::move(own);
    }
    return text;
}

std::string without_auto_size(std::string_view flags) {
    const std::array<std::string, 3> spellings{
        "-*enable-auto-large-GRF-mode", "-*register-file-size=auto", "-*register-file-size auto"};
    return remove(flags, spellings);
}

std::string size_option(std::uint32_t registers, bool vector_backend) {
    if (registers != large_registers)
        return fmt::format("-ze-exp-register-file-size {}", registers);
    return vector_backend ? "-doubleGRF" : "-ze-opt-large-register-file";
}

std::string remove(std::string_view flags, std::span<const std::string> patterns) {
    const std::vector<std::string_view> words = split(flags, blanks);
    // Cut from the original text, so that quoting and spacing stay as they were.
    std::string kept;
    const char* copied = flags.data();
    for (std::size_t i = 0; i < words.size(); ++i) {
        std::size_t length = 0;
        const auto matches = [&](const std::string& pattern) {
            return matches_at(std::span(words).subspan(i), pattern, length);
        };
        if (!std::ranges::any_of(patterns, matches)) continue;
        kept.append(copied, static_cast<std::size_t>(words[i].data() - copied));
        i += length - 1;
        copied = words[i].data() + words[i].size();
    }
    return kept.append(copied, flags.data() + flags.size());
}

}  // namespace zeshim::build_options
