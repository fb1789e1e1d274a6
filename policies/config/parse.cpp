#include "policies/config/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/file.hpp"
#include "policies/config/environment.hpp"
#include "policies/config/spelling.hpp"
#include "policies/config/toml.hpp"
#include "policies/recipe.hpp"

namespace zeshim::config {
namespace {

// Where a key stands, for messages.
struct Place {
    std::string origin;
    std::string key;

    [[noreturn]] void fail(std::string_view cause) const {
        constexpr std::size_t longest_key = 100;
        const std::string shown = key.empty() ? "" : key.substr(0, longest_key) + ": ";
        throw ConfigError(one_line(fmt::format("{}: {}{}", origin, shown, cause)));
    }
};

std::string described(const toml::node& node) {
    constexpr std::size_t longest = 60;
    if (const auto* chars = node.as_string()) return toml_string(chars->get().substr(0, longest));
    if (const auto* number = node.as_integer()) return std::to_string(number->get());
    if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
    if (node.is_floating_point()) return "a fraction";
    if (node.is_array()) return "a list";
    return node.is_table() ? "a table" : "a date or time";
}

[[noreturn]] void reject(const Place& place, std::string_view expected, const toml::node& node) {
    place.fail(fmt::format("expected {}, not {}", expected, described(node)));
}

// A single value stands for a list of one.
std::vector<const toml::node*> items_of(const toml::node& node) {
    const toml::array* const array = node.as_array();
    if (array == nullptr) return {&node};
    std::vector<const toml::node*> items;
    for (const toml::node& item : *array) items.push_back(&item);
    return items;
}

std::string read_string(const toml::node& node, const Place& place, std::string_view expected) {
    const auto* const chars = node.as_string();
    if (chars == nullptr || chars->get().find('\0') != std::string_view::npos)
        reject(place, expected, node);
    return chars->get();
}

bool read_flag(const toml::node& node, const Place& place) {
    if (const auto* flag = node.as_boolean()) return flag->get();
    const std::string word = lowered(trimmed(read_string(node, place, "true or false")));
    if (word != "true" && word != "false") reject(place, "true or false", node);
    return word == "true";
}

std::uint32_t read_number(const Option& option, const toml::node& node, const Place& place) {
    const auto* const number = node.as_integer();
    if (number == nullptr || number->get() < option.min || number->get() > option.max) {
        reject(place, fmt::format("a whole number from {} to {}", option.min, option.max), node);
    }
    return static_cast<std::uint32_t>(number->get());
}

double read_fraction(const toml::node& node, const Place& place) {
    const double share = node.is_number() ? node.value_or(-1.0) : -1.0;
    if (share >= 0 && share <= 1) return share;
    place.fail(fmt::format("expected a share from 0 to 1, such as 0.25, not {}",
                           node.is_number() ? fmt::format("{}", share) : described(node)));
}

std::uint32_t read_register_size(const toml::node& node, const Place& place, bool may_be_zero) {
    const std::int64_t size = node.value_exact<std::int64_t>().value_or(-1);
    if (size < (may_be_zero ? 0 : 32) || size > 512 || size % 32 != 0) {
        reject(place, "a register count such as 128 or 256 (a multiple of 32, up to 512)", node);
    }
    return static_cast<std::uint32_t>(size);
}

std::uint32_t read_choice(const Option& option, const toml::node& node, const Place& place) {
    std::string expected;
    for (const std::string_view choice : option.choices) {
        if (!expected.empty()) expected += choice == option.choices.back() ? " or " : ", ";
        expected += choice_as_toml(choice);
    }
    const bool is_flag = node.is_boolean() && std::ranges::count(option.choices, "true") != 0;
    const std::string word =
        is_flag ? described(node) : lowered(trimmed(read_string(node, place, expected)));
    const auto found = std::find(option.choices.begin(), option.choices.end(), word);
    if (found == option.choices.end()) {
        place.fail(fmt::format("expected {}, not {}; did you mean {}?", expected, described(node),
                               choice_as_toml(nearest(word, option.choices))));
    }
    return static_cast<std::uint32_t>(found - option.choices.begin());
}

std::string read_path(const toml::node& node, const Place& place, const std::string& base) {
    const std::string path = read_string(node, place, "a path in quotes");
    if (path.empty()) return {};
    if (!path.starts_with("~/")) return absolute_path(path, base);
    const auto home = environment::variable("HOME");
    if (!home) place.fail("the path starts with ~, but HOME is not set");
    return absolute_path(*home + path.substr(1));
}

std::string read_recipe(const toml::node& node, const Place& place) {
    const std::string expected =
        R"(a recipe such as "grf256+simd16", "original" or "grf256, original from 65536")";
    const std::string text = lowered(read_string(node, place, expected));
    if (trimmed(text).empty()) return {};
    const std::vector<SizedRecipe> recipes = parse_sized_recipes(text);
    if (recipes.empty())
        reject(place, fmt::format("{}, whose steps are {}", expected, known_steps()), node);
    return label_of(recipes);
}

Value read_value(const Option& option, const toml::node& node, const Place& place,
                 const std::string& base) {
    switch (option.type) {
        case Type::flag:
            return read_flag(node, place);
        case Type::number:
            return read_number(option, node, place);
        case Type::fraction:
            return read_fraction(node, place);
        case Type::choice:
            return read_choice(option, node, place);
        case Type::path:
            return read_path(node, place, base);
        case Type::paths: {
            Strings paths;
            for (const toml::node* item : items_of(node))
                paths.push_back(read_path(*item, place, base));
            std::erase(paths, "");
            return paths;
        }
        case Type::recipe:
            return read_recipe(node, place);
        case Type::register_size:
            return read_register_size(node, place, true);
        case Type::register_sizes: {
            Numbers sizes;
            for (const toml::node* item : items_of(node)) {
                sizes.push_back(read_register_size(*item, place, false));
            }
            return sizes;
        }
        case Type::build_options:
            break;
    }
    Strings words;
    for (const toml::node* item : items_of(node)) {
        const std::string word = read_string(*item, place, "a build option in quotes");
        if (!trimmed(word).empty()) words.emplace_back(trimmed(word));
    }
    return words;
}

const Option& option_at(const Place& place, std::vector<std::string_view> other_keys = {}) {
    if (const Option* option = find_option(place.key)) return *option;
    for (const Option& option : options()) {
        if (option.key.starts_with(place.key + '.')) {
            place.fail(fmt::format("this is a table; did you mean {}?", option.key));
        }
        other_keys.push_back(option.key);
    }
    place.fail(fmt::format("unknown key; did you mean {}?", nearest(place.key, other_keys)));
}

void check_scope(const Assignment& assignment, std::span<const Condition> conditions) {
    const Option& option = *assignment.option;
    const Place place{assignment.origin, std::string(option.key)};
    bool names_module = false;
    for (const Condition& condition : conditions) {
        const std::string_view name = name_of(condition.aspect);
        names_module |= condition.aspect == Aspect::module;
        if (option.scope == Scope::process && condition.aspect > Aspect::app) {
            place.fail(
                fmt::format("holds for a whole process: its rule may match app, not {}", name));
        }
        if (option.scope == Scope::driver && condition.aspect > Aspect::driver) {
            place.fail(fmt::format(
                "holds for a whole driver: its rule may match app, device and driver, not {}",
                name));
        }
    }
    if (option.key == "replace.spirv" && !names_module &&
        assignment.value != Value{std::string()}) {
        place.fail("replaces one module: set it in a [[rule]] with match.module");
    }
}

std::string read_pattern(Aspect aspect, const toml::node& node, const Place& place) {
    if (const auto* id = node.as_integer(); id != nullptr && aspect == Aspect::device) {
        if (id->get() <= 0 || id->get() > 0xffff) reject(place, "a PCI id such as 0xe20b", node);
        return fmt::format("0x{:04x}", id->get());
    }
    try {
        return checked_pattern(aspect, read_string(node, place, "a pattern in quotes"));
    } catch (const std::invalid_argument& error) {
        place.fail(fmt::format("{}: {}", described(node), error.what()));
    }
}

Condition read_condition(std::string_view name, const toml::node& node, const Place& place) {
    const auto* const found = std::find(aspect_names.begin(), aspect_names.end(), name);
    if (found == aspect_names.end()) {
        place.fail(fmt::format("unknown key; did you mean match.{}?", nearest(name, aspect_names)));
    }
    Condition condition{static_cast<Aspect>(found - aspect_names.begin()), {}};
    for (const toml::node* item : items_of(node)) {
        condition.patterns.push_back(read_pattern(condition.aspect, *item, place));
    }
    if (condition.patterns.empty()) place.fail("an empty list matches nothing");
    return condition;
}

struct Entry {
    std::string key;  // dotted
    const toml::node* node = nullptr;
};

// The values under `table` in the order of the file, so that the first mistake is the one named.
std::vector<Entry> flattened(const toml::table& table) {
    std::vector<Entry> entries;
    for (auto&& [key, node] : table) entries.push_back({std::string(key.str()), &node});
    std::vector<Entry> values;
    while (!entries.empty()) {
        const Entry entry = std::move(entries.back());
        entries.pop_back();
        const toml::table* const inner = entry.node->as_table();
        // No key is this long, and copying its prefix for each value below would be quadratic.
        constexpr std::size_t hopeless_length = 100;
        if (inner == nullptr || find_option(entry.key) != nullptr || entry.key == "rule" ||
            entry.key.size() > hopeless_length) {
            values.push_back(entry);
            continue;
        }
        for (auto&& [key, node] : *inner) {
            entries.push_back({entry.key + '.' + std::string(key.str()), &node});
        }
    }
    std::sort(values.begin(), values.end(), [](const Entry& a, const Entry& b) {
        return a.node->source().begin < b.node->source().begin;
    });
    return values;
}

class FileReader {
public:
    explicit FileReader(const std::string& path) : path_(path), base_(parent_path(path)) {}

    std::vector<Block> read(const toml::table& root) const {
        std::vector<Block> blocks{Block{path_, {}, {}}};
        for (const Entry& entry : flattened(root)) {
            if (entry.key != "rule") {
                blocks.front().assignments.push_back(assignment(entry, {"rule"}));
                check_scope(blocks.front().assignments.back(), {});
                continue;
            }
            for (const toml::node* item : items_of(*entry.node)) {
                if (!entry.node->is_array() || !item->is_table()) {
                    place_of(entry).fail("start each rule with [[rule]], in double brackets");
                }
                blocks.push_back(rule(*item->as_table()));
            }
        }
        return blocks;
    }

private:
    Place place_of(const Entry& entry) const {
        return {fmt::format("{}:{}", path_, entry.node->source().begin.line), entry.key};
    }

    Assignment assignment(const Entry& entry, std::vector<std::string_view> other_keys) const {
        const Place place = place_of(entry);
        const Option& option = option_at(place, std::move(other_keys));
        return {&option, read_value(option, *entry.node, place, base_), place.origin};
    }

    Block rule(const toml::table& table) const {
        constexpr std::string_view prefix = "match.";
        const Place place = place_of({"rule", &table});
        Block block{place.origin, {}, {}};
        for (const Entry& entry : flattened(table)) {
            if (entry.key == "match") {
                reject(place_of(entry), R"(a table such as { kernel = "gemm*" })", *entry.node);
            } else if (entry.key.starts_with(prefix)) {
                block.conditions.push_back(
                    read_condition(entry.key.substr(prefix.size()), *entry.node, place_of(entry)));
            } else {
                block.assignments.push_back(assignment(
                    entry,
                    {"match.app", "match.device", "match.driver", "match.module", "match.kernel"}));
            }
        }
        if (block.conditions.empty()) {
            place.fail("needs a match on app, device, driver, module or kernel");
        }
        // The cheap conditions come first.
        std::sort(block.conditions.begin(), block.conditions.end(),
                  [](const Condition& a, const Condition& b) { return a.aspect < b.aspect; });
        for (const Assignment& each : block.assignments) check_scope(each, block.conditions);
        return block;
    }

    std::string path_;
    std::string base_;
};

// toml++ frees nested tables recursively, and each dot of a key nests one.
std::optional<std::size_t> line_with_too_many_dots(std::string_view content) {
    std::size_t line = 1;
    std::size_t dots = 0;
    for (const char c : content) {
        if (c == '.' && ++dots > max_config_dots_per_line) return line;
        if (c == '\n') std::tie(line, dots) = std::pair(line + 1, 0);
    }
    return std::nullopt;
}

// What stands before the '=' of a line that toml++ could not read.
std::string key_on_line(std::string_view content, std::size_t line) {
    for (; line > 1 && !content.empty(); --line) {
        content.remove_prefix(std::min(content.find('\n'), content.size() - 1) + 1);
    }
    const std::size_t end = content.find_first_of("=#\n");
    if (end == std::string_view::npos || content[end] != '=') return {};
    return std::string(trimmed(content.substr(0, end)));
}

toml::table parse_toml(std::string_view content, const std::string& path) {
    if (const auto line = line_with_too_many_dots(content)) {
        Place{fmt::format("{}:{}", path, *line), {}}.fail(
            fmt::format("more than the limit of {} dots on one line", max_config_dots_per_line));
    }
    try {
        return toml::parse(content);
    } catch (const toml::parse_error& error) {
        const std::size_t line = error.source().begin.line;
        Place{fmt::format("{}:{}", path, line), key_on_line(content, line)}.fail(
            error.description());
    } catch (const std::invalid_argument& error) {
        Place{path, {}}.fail(error.what());
    }
}

// A table whose one key is "value". Empty if `chars` is not a single TOML value.
toml::table parse_lone_value(std::string_view chars) {
    try {
        return parse_toml("value = " + std::string(chars), {});
    } catch (const ConfigError&) {
        return {};
    }
}

}  // namespace

std::vector<Block> parse_file(std::string_view content, const std::string& path) {
    return FileReader(path).read(parse_toml(content, path));
}

Assignment parse_assignment(std::string_view line) {
    const std::size_t equals = line.find('=');
    const Place place{std::string(assignment_origin), std::string(trimmed(line.substr(0, equals)))};
    if (equals == std::string_view::npos || line.find('\n') != std::string_view::npos)
        place.fail("expected key=value, on one line");
    const Option& option = option_at(place);
    const std::string_view chars = trimmed(line.substr(equals + 1));

    const toml::table parsed = parse_lone_value(chars);
    const toml::value<std::string> as_typed{std::string(chars)};
    const toml::node* node = parsed.get("value");
    // A folder may well be called 2024.
    const bool is_path =
        option.type == Type::path || (option.type == Type::paths && !chars.starts_with('['));
    if (node == nullptr || (is_path && !node->is_string())) node = &as_typed;
    if (node == &as_typed && chars.starts_with('[') && option.type == Type::build_options) {
        place.fail(R"(expected a list with each option in quotes, such as ["-g", "-O0"])");
    }
    if (node == &as_typed && chars.starts_with('[') && option.type == Type::paths)
        place.fail(R"(expected one path, or a list with each in quotes, such as ["/a", "/b"])");
    Assignment assignment{&option, read_value(option, *node, place, {}), place.origin};
    check_scope(assignment, {});
    return assignment;
}

}  // namespace zeshim::config
