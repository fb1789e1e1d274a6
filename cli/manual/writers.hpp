#pragma once

#include <string>

#include "cli/manual/settings.hpp"
#include "cli/manual/syntax.hpp"
#include "cli/manual/template.hpp"

namespace zeshim::cli::manual {

// These functions return the parts that fill the templates in cli/share/.
Parts man_page_parts(const Command& top, const SettingList& settings);
Parts bash_parts(const Command& top, const SettingList& settings);
Parts zsh_parts(const Command& top, const SettingList& settings);

// Returns the table of options for docs/configuration.md.
std::string markdown_table(const SettingList& settings);

}  // namespace zeshim::cli::manual
