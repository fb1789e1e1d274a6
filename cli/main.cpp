#include <algorithm>

#include "cli/command.hpp"
#include "cli/grammar.hpp"
#include "cli/output/terminal.hpp"
#include "cli/process/child.hpp"
#include "cli/process/driver_stack.hpp"
#include "cli/process/witness.hpp"

int main(int argc, char** argv) {
    using namespace zeshim::cli;
    try {
        note_command_line({argv, static_cast<std::size_t>(argc)});
        const std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
        try {
            return parse_and_run(arguments);
        } catch (const MoveToStack& move) {
            restart_on(move, arguments);
        }
    } catch (const DeathBySignal& death) {
        die_by(death.signal);
    } catch (const StartError& error) {
        say(error.what());
        return error.exit_code();
    } catch (const std::exception& error) {
        say(error.what());
        return exit_error;
    }
}
