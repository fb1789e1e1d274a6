// Run by the build: fills the templates of the man page and the completions.
#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/grammar.hpp"
#include "cli/manual/writers.hpp"
#include "cli/output/terminal.hpp"

int main(int argc, char** argv) {
    using namespace zeshim::cli;
    try {
        if (argc != 3) throw CommandError("expected the templates' folder and the output folder");
        const manual::Command top = command_syntax();
        const manual::SettingList settings = manual::declared_settings();
        const auto write = [&](const char* name, const manual::Parts& parts) {
            save(fmt::format("{}/{}", argv[2], name),
                 manual::filled_template(fmt::format("{}/{}.in", argv[1], name), parts));
        };
        write("zeshim.1", manual::man_page_parts(top, settings));
        write("zeshim.bash", manual::bash_parts(top, settings));
        write("_zeshim", manual::zsh_parts(top, settings));
        return exit_success;
    } catch (const std::exception& error) {
        say(error.what());
        return exit_error;
    }
}
