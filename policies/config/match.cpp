#include "policies/config/match.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "base/demangle.hpp"
#include "base/short_name.hpp"
#include "policies/config/spelling.hpp"
#include "policies/device.hpp"

namespace zeshim::config {
namespace {

using Version = std::vector<std::uint64_t>;

// Takes "1.3.24595" off the front. Empty if there is no number.
Version take_version(std::string_view& rest) {
    Version version;
    for (;;) {
        const std::size_t dot = version.empty() ? 0 : 1;
        if (dot == 1 && !rest.starts_with('.')) return version;
        std::uint64_t part = 0;
        const auto parsed = std::from_chars(rest.data() + dot, rest.data() + rest.size(), part);
        if (parsed.ec != std::errc{}) return version;
        version.push_back(part);
        rest.remove_prefix(static_cast<std::size_t>(parsed.ptr - rest.data()));
    }
}

struct Bound {
    std::string_view relation;
    Version version;

    // Only as many parts count as the bound has: "<=1.3" and "1.3" both hold for 1.3.24595.
    bool holds_for(Version actual) const {
        actual.resize(version.size());
        if (relation == "!=") return actual != version;
        if (actual == version) return relation != "<" && relation != ">";
        return relation.starts_with(actual < version ? '<' : '>');
    }
};

std::string_view take_relation(std::string_view& rest) {
    for (const std::string_view relation : {"<=", ">=", "==", "!=", "<", ">", "="}) {
        if (!rest.starts_with(relation)) continue;
        rest = trimmed(rest.substr(relation.size()));
        return relation;
    }
    return "=";
}

std::vector<Bound> parse_range(std::string_view rest) {
    std::vector<Bound> bounds;
    while (!rest.empty()) {
        Bound bound;
        bound.relation = take_relation(rest);
        bound.version = take_version(rest);
        if (rest.starts_with(".*")) rest.remove_prefix(2);
        rest = trimmed(rest);
        const bool comma = rest.starts_with(',');
        if (bound.version.empty() || (!comma && !rest.empty() && rest.find_first_of("<>=!") != 0)) {
            throw std::invalid_argument(R"(expected a version or a range, as in ">=1.3, <1.6")");
        }
        if (comma) rest = trimmed(rest.substr(1));
        bounds.push_back(std::move(bound));
    }
    return bounds;
}

bool matches_driver(const std::string& range, std::string_view driver_version) {
    const Version actual = take_version(driver_version);
    return !actual.empty() && std::ranges::all_of(parse_range(range), [&](const Bound& bound) {
        return bound.holds_for(actual);
    });
}

bool matches_file(const std::string& pattern, const std::string& path) {
    return !path.empty() && matches_glob(pattern, path.substr(path.rfind('/') + 1));
}

std::string checked_hash(const std::string& pattern) {
    constexpr std::size_t shortest = 6;
    constexpr std::size_t whole = 16;
    if (pattern.find_first_of("*?[") != pattern.npos) return pattern;
    if (pattern.size() < shortest || pattern.size() > whole ||
        pattern.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
        throw std::invalid_argument("expected the first 6 to 16 hex digits of a module's hash");
    }
    return pattern.size() == whole ? pattern : pattern + '*';
}

}  // namespace

std::string checked_pattern(Aspect aspect, std::string_view pattern) {
    if (aspect != Aspect::kernel) pattern = trimmed(pattern);
    if (pattern.empty()) throw std::invalid_argument("an empty pattern matches nothing");
    switch (aspect) {
        case Aspect::app:
            if (pattern.find('/') == std::string_view::npos) break;
            throw std::invalid_argument("expected the program's name without its folder");
        case Aspect::device:
            if (pattern.find(',') == std::string_view::npos) return lowered(pattern);
            throw std::invalid_argument(R"(expected one device, or a list as in ["pvc", "bmg"])");
        case Aspect::driver:
            parse_range(pattern);
            break;
        case Aspect::module:
            return checked_hash(lowered(pattern));
        case Aspect::kernel:
            break;
    }
    return std::string(pattern);
}

const Condition* Matcher::first_unmet(std::span<const Condition> conditions) {
    for (const Condition& condition : conditions) {
        const auto holds = [&](const std::string& p) { return matches(condition.aspect, p); };
        if (std::ranges::none_of(condition.patterns, holds)) return &condition;
    }
    return nullptr;
}

bool Matcher::matches(Aspect aspect, const std::string& pattern) {
    const Subject& subject = *subject_;
    switch (aspect) {
        case Aspect::app:
            return matches_file(pattern, subject.app) || matches_file(pattern, subject.script);
        case Aspect::device:
            return subject.device != nullptr && matches_device(pattern, *subject.device);
        case Aspect::driver:
            return subject.device != nullptr &&
                   matches_driver(pattern, subject.device->driver_version);
        case Aspect::module:
            return (!subject.module_hash.empty() && matches_glob(pattern, subject.module_hash)) ||
                   std::ranges::any_of(subject.module_aliases, [&](const std::string& alias) {
                       return matches_glob(pattern, alias);
                   });
        case Aspect::kernel:
            return matches_kernel(pattern);
    }
    return false;
}

bool Matcher::matches_kernel(const std::string& pattern) {
    const auto any_of = [&](std::span<const std::string> names) {
        return std::any_of(names.begin(), names.end(),
                           [&](const std::string& name) { return matches_glob(pattern, name); });
    };
    if (any_of(subject_->kernels)) return true;
    if (!demangled_) {
        demangled_.emplace();
        for (const std::string& name : subject_->kernels) {
            std::string readable = demangle(name);
            if (readable != name) demangled_->push_back(std::move(readable));
        }
    }
    return any_of(*demangled_) || matches_short_name(pattern);
}

// Letter for letter, so that a wildcard hits no more kernels than their long names give.
bool Matcher::matches_short_name(std::string_view pattern) {
    const Subject& subject = *subject_;
    if (!short_names_) {
        short_names_.emplace();
        for (const std::string& name : subject.kernels)
            short_names_->push_back(
                short_names(name, subject.place ? subject.place(name) : std::nullopt));
    }
    for (std::size_t i = 0; i < subject.kernels.size(); ++i) {
        const std::string& kernel = subject.kernels[i];
        for (const std::string& name : (*short_names_)[i]) {
            if (pattern == name) return true;
            if (pattern.find('@') == pattern.npos) continue;
            if (has_name_tag(pattern, name, kernel) ||
                has_hash_tag(pattern, name, subject.module_hash) ||
                (subject.kernel_id && has_hash_tag(pattern, name, subject.kernel_id(kernel)))) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace zeshim::config
