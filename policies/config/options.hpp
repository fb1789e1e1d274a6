#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "policies/config/settings.hpp"

// The table of options, from which parsing, validation, `zeshim config show`, the man page and the
// completions follow.
namespace zeshim::config {

// What an option acts on, and so what a rule that sets the option may match.
enum class Scope : std::uint8_t {
    process,  // a rule may match app
    driver,   // a rule may match app, device and driver
    module,   // a rule may match anything; a kernel's name selects its whole module
    kernel,
};

enum class Type : std::uint8_t {
    flag,
    number,
    fraction,  // from 0 to 1
    choice,
    path,
    paths,
    recipe,
    register_size,  // a register count, or 0
    register_sizes,
    build_options,
};

using Numbers = std::vector<std::uint32_t>;
using Strings = std::vector<std::string>;
// A choice is held as its index, which is also its enumerator's value. A choice named "true" or
// "false" is written as a TOML boolean.
using Value = std::variant<bool, std::uint32_t, double, std::string, Numbers, Strings>;
using Field = std::variant<bool*, std::uint32_t*, double*, std::string*, Numbers*, Strings*, Mode*,
                           Select*, Wait*, Queries*, LaunchFallbackMode*>;

struct Option {
    std::string_view key;
    Field (*field)(Settings&) = nullptr;  // null for a cure's key (a flag, number or choice)
    Scope scope = Scope::kernel;
    Type type = Type::flag;
    std::uint32_t min = 0;
    std::uint32_t max = 0;
    std::span<const std::string_view> choices;
    std::string_view description;     // one line of plain text, with no full stop
    std::uint32_t default_value = 0;  // only for a cure's key

    // Returns the value of a cure's key.
    std::uint32_t number_in(const Settings& settings) const;
    Value get(Settings settings) const;
    // Returns the value that turns on a flag, or a choice that has "true".
    Value value_for_true() const;
    void set(Settings& settings, const Value& value) const;
    std::string to_toml(const Value& value) const;
};

std::string to_toml(const Value& value);
std::string choice_as_toml(std::string_view choice);

std::span<const Option> options();
const Option* find_option(std::string_view key);

}  // namespace zeshim::config
