// The man page, the completions and the docs, against what `--help` says.
#include <map>
#include <set>
#include <sstream>

#include "tests/support/stacks.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

using Flags = std::set<std::string>;

Flags flags_in(const std::string& chars) {
    Flags flags;
    for (std::size_t at = 0; (at = chars.find("--", at)) != std::string::npos;) {
        const std::size_t end = chars.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", at);
        if (std::isalpha(chars[at + 2]) != 0) flags.insert(chars.substr(at, end - at));
        at = end;
    }
    flags.erase("--help");
    return flags;
}

// By the words that name a command, such as "config show". The top level's are empty.
void read_help(const std::string& command, std::map<std::string, Flags>& all) {
    const Outcome help = run_ok({{"sh", "-c", "\"$0\" " + command + " --help", zeshim_command()}});
    Flags& flags = all[command];
    std::string heading;
    for (const std::string& line : lines(help.out)) {
        if (!line.starts_with(' ')) heading = line;
        if (line.size() < 3 || !line.starts_with("  ") || line[2] == ' ') continue;
        const std::string first = line.substr(2, line.find(' ', 2) - 2);
        if (heading == "Options:") flags.merge(flags_in(first));
        if (heading == "Subcommands:")
            read_help(command.empty() ? first : command + ' ' + first, all);
    }
}

std::map<std::string, Flags> commands() {
    std::map<std::string, Flags> all;
    read_help("", all);
    REQUIRE(all.at("config explain").contains("--device"));
    return all;
}

std::string bash_offers(const std::string& words, const std::string& dir = "") {
    const std::string script = "source \"$0\"; COMP_WORDS=(zeshim " + words +
                               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _zeshim 2>/dev/null;"
                               "printf '%s\\n' \"${COMPREPLY[@]}\"";
    return run_ok({{"bash", "-c", script, source_path("cli/share/zeshim.bash")}, {}, dir}).out;
}

// What an interactive zsh lists at each of these command lines.
std::vector<std::string> zsh_offers(const std::vector<std::string>& typed) {
    constexpr const char* script = R"(
        zmodload zsh/zpty
        zpty shell TERM=dumb zsh -fi
        zpty -w shell "fpath=(${(q)0} \$fpath); autoload -U compinit; compinit -uD; PS1=; COLUMNS=200"
        zpty -w shell 'LISTMAX=999; zstyle ":completion:*" verbose no'
        zpty -w shell 'show() { zle list-choices; zle -R; zle kill-buffer; print "<${:-end}>" }'
        zpty -w shell 'zle -N show; bindkey "^T" show; print "<${:-end}>"'
        zpty -r shell listed '*<end>*'
        for line in "$@"; do
            zpty -wn shell "zeshim $line"$'\C-T'
            zpty -r shell listed '*<end>*'
            print -r -- ${listed//[$'\r\n']/ }
        done
        zpty -d shell)";
    return lines(
        run_ok({joined({require_tool("zsh"), "-fc", script, source_path("cli/share")}, typed)})
            .out);
}

}  // namespace

TEST_CASE("a wrong command is answered with the right ones") {
    const User user;
    const Outcome outcome = user.zeshim({"config", "chek"});
    CHECK(outcome.status == 2);
    CHECK(outcome.err ==
          "zeshim: expected one of check, show, explain\n`zeshim config --help` says more.\n");
    CHECK(contains(user.zeshim({}).err, "run, report"));
}

TEST_CASE("the man page has a section for each command, with just its flags") {
    const std::string page = source_path("cli/share/zeshim.1");
    const Outcome shown = run_ok({{require_tool("man"), "--warnings", "-l", page},
                                  {{"MANWIDTH", "200"}, {"MANOPT", "--nh --nj"}}});
    CHECK(shown.err.empty());

    constexpr std::size_t heading_indent = 3;
    std::map<std::string, Flags> described;
    std::string command;
    for (const std::string& line : lines(shown.out)) {
        const std::size_t indent = line.find_first_not_of(' ');
        if (indent == 0) command.clear();
        if (indent == heading_indent) described[command = line.substr(indent)];
        // A flag's own entry starts with it, and two spaces part that from its text.
        if (indent < 10 && line[indent] == '-') {
            described[command].merge(flags_in(line.substr(0, line.find("  ", indent))));
        }
    }
    CHECK(described == commands());
}

TEST_CASE("the docs name every command and flag") {
    const std::string docs =
        read_file(source_path("docs/commands.md")) + read_file(source_path("docs/reports.md"));
    const Flags named = flags_in(docs);
    for (const auto& [command, flags] : commands()) {
        CAPTURE(command, flags);
        CHECK(contains(docs, "zeshim " + command));
        CHECK(std::ranges::includes(named, flags));
    }
}

TEST_CASE("bash completes every command and just its flags") {
    for (const auto& [command, flags] : commands()) {
        CAPTURE(command);
        CHECK(flags_in(bash_offers(command + " --")) == flags);
        if (command.empty()) continue;
        CHECK(contains(bash_offers(command), command.substr(command.find(' ') + 1) + '\n'));
    }
    CHECK(bash_offers("inspect a.spv --device pvc,b") == "pvc,bmg\n");
    CHECK(bash_offers("report --format = h") == "html\n");
    CHECK(bash_offers("run -- ./app --conf") == "\n");
    const TempDir dir;
    dir.write("my $(rules).toml", "");
    CHECK(bash_offers("run --config my", dir.path()) == "my $(rules).toml\n");
}

TEST_CASE("both shells complete every key of the configuration, and every device") {
    const std::string keys = bash_offers("run --set ''");
    const std::vector<std::string> zsh = zsh_offers({"run --set ", "run --simulate "});
    const User user;
    for (const std::string& line : lines(user.zeshim({"config", "show"}).out)) {
        const std::string key = line.substr(0, line.find(' '));
        CHECK(contains(keys, key + "=\n"));
        CHECK(contains(zsh.at(0), key));
    }
    const std::string choices = user.zeshim({"doctor", "--simulate", "?"}).err;
    std::istringstream devices(choices.substr(choices.find("from ") + 5));
    for (std::string device; std::getline(devices >> std::ws, device, ',');) {
        std::erase(device, '\n');
        CHECK(contains(bash_offers("run --simulate ''"), device + '\n'));
        CHECK(contains(zsh.at(1), device));
    }
}

TEST_CASE("zsh completes every command and just its flags") {
    const std::map<std::string, Flags> all = commands();
    std::vector<std::string> typed;
    for (const auto& [command, flags] : all) typed.insert(typed.end(), {command + " --", command});
    const std::vector<std::string> offers = zsh_offers(typed);
    REQUIRE(offers.size() == typed.size());
    auto offer = offers.begin();
    for (const auto& [command, flags] : all) {
        CAPTURE(command);
        CHECK(flags_in(*offer++) == flags);
        // Once as typed, and once in the list.
        const std::string word = command.substr(command.find(' ') + 1);
        CHECK(offer->find(word) != offer->rfind(word));
        ++offer;
    }
}

}  // namespace zeshim::test
