#include <fmt/core.h>

#include "cli/manual/escape.hpp"
#include "cli/manual/writers.hpp"

namespace zeshim::cli::manual {

std::string markdown_table(const SettingList& settings) {
    const auto prose = [](const std::string& plain) { return backslashed(plain, R"(\|*`<[)"); };
    std::string table = "| Key | Default | Values | Meaning | Scope |\n|---|---|---|---|---|\n";
    for (const Setting& setting : settings) {
        table += fmt::format("| `{}` | `{}` | {} | {} | {} |\n", setting.key,
                             backslashed(setting.default_value, "|"), prose(setting.values),
                             prose(setting.description), setting.scope);
    }
    return table;
}

}  // namespace zeshim::cli::manual
