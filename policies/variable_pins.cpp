#include "policies/variable_pins.hpp"

#include <algorithm>
#include <cstdlib>

#include "policies/build_options.hpp"

namespace zeshim::variable_pins {
namespace {

struct Variable {
    explicit Variable(const std::string& text)
        : name(text), value(text.substr(text.find('=') + 1)) {
        // The driver's files allow blanks after a name.
        name = name.substr(0, name.find_first_of("= \t"));
        for (const std::string_view prefix : {"NEO_", "L0_"}) {
            if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
        }
    }

    bool is_any_of(std::initializer_list<std::string_view> names) const {
        return std::ranges::count(names, name) != 0;
    }
    bool is_on() const { return std::strtol(value.c_str(), nullptr, 0) > 0; }

    std::string_view name;  // without the driver's prefix
    std::string value;
};

bool pins_registers(const Variable& variable, std::optional<std::string_view> kernel) {
    if (variable.is_any_of({"IGC_VISAOptions", "IGC_ExtraOCLOptions", "IGC_ExtraOCLInternalOptions",
                            "InjectApiBuildOptions", "InjectInternalBuildOptions"})) {
        return build_options::find_register_pin(variable.value, kernel).has_value();
    }
    return variable.is_on() &&
           variable.is_any_of({"IGC_TotalGRFNum", "IGC_ForceHWThreadNumberPerEU",
                               "IGC_ForceVRTGRFCeiling", "ForceDefaultGrfCompilationMode",
                               "ForceLargeGrfCompilationMode"});
}

bool pins_width(const Variable& variable) {
    return variable.is_on() ? variable.name == "IGC_ForceOCLSIMDWidth"
                            : variable.name == "IGC_EnableOCLSIMD16";
}

std::optional<std::string> find(std::span<const std::string> variables, const auto& pins) {
    const auto pin = std::ranges::find_if(
        variables, [&](const std::string& text) { return pins(Variable(text)); });
    return pin == variables.end() ? std::nullopt : std::optional(*pin);
}

}  // namespace

std::optional<std::string> find_register_pin(std::span<const std::string> variables,
                                             std::optional<std::string_view> kernel) {
    return find(variables, [&](const Variable& each) { return pins_registers(each, kernel); });
}

std::optional<std::string> find_width_pin(std::span<const std::string> variables) {
    return find(variables, pins_width);
}

}  // namespace zeshim::variable_pins
