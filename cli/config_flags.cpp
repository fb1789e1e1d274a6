#include "cli/config_flags.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "base/file.hpp"
#include "cli/command.hpp"
#include "cli/process/installation.hpp"
#include "policies/config/environment.hpp"

namespace zeshim::cli {
namespace {

// Absolute, because the application may change its directory before the shim reads it.
void pass_on(const char* variable, const std::string& file) {
    if (file.empty()) return;
    if (std::filesystem::is_fifo(file) || std::filesystem::is_socket(file)) {
        throw CommandError(
            fmt::format("{} is a pipe, but each process reads the configuration anew: "
                        "use a file or --set",
                        file));
    }
    set_variable(variable, absolute_path(file));
}

std::string file_or_preset(const std::string& name) {
    const bool is_file =
        name.find_first_of("./") != name.npos || std::filesystem::is_regular_file(name);
    return is_file ? name : find_preset(name).value_or(name);
}

}  // namespace

ConfigSources sources_for(const ConfigFlags& flags) {
    ConfigSources sources = ConfigSources::from_environment();
    if (!flags.file.empty()) sources.file = file_or_preset(flags.file);
    for (const std::string& line : flags.assignments) sources.assignments.push_back(line);
    if (flags.observe) sources.assignments.emplace_back("mode=observe");
    if (flags.pressure) sources.assignments.emplace_back("pressure.enabled=true");
    return sources;
}

Config apply(const ConfigFlags& flags) {
    const ConfigSources sources = sources_for(flags);
    Config config = Config::load(sources);
    pass_on("ZESHIM_CONFIG", sources.file);
    if (environment::variable("ZESHIM_SITE_CONFIG"))
        pass_on("ZESHIM_SITE_CONFIG", sources.site_file);
    if (!sources.assignments.empty()) set_variable("ZESHIM_SET", sources.assignments_variable());
    return config;
}

void set_variable(const char* name, const std::string& value) {
    if (::setenv(name, value.c_str(), 1) != 0) throw_errno("set", name);
}

}  // namespace zeshim::cli
