// The man page and the completions that the build writes, in man, bash and zsh; and the docs.
#include <fmt/core.h>

#include <iostream>
#include <regex>
#include <set>

#include "cli/grammar.hpp"
#include "cli/manual/writers.hpp"
#include "tests/support/stacks.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

namespace manual = cli::manual;

using Flags = std::set<std::string>;

Flags flags_in(const std::string& chars) {
    Flags flags;
    for (std::size_t at = 0; (at = chars.find("--", at)) != std::string::npos;) {
        const std::size_t end = chars.find_first_not_of("-abcdefghijklmnopqrstuvwxyz", at);
        if (std::isalpha(chars[at + 2]) != 0) flags.insert(chars.substr(at, end - at));
        at = end;
    }
    return flags;
}

Flags flags_of(const manual::Command& command) {
    Flags flags;
    for (const manual::Argument& flag : command.flags) flags.insert(flag.names.back());
    return flags;
}

// Such as "config show ".
std::string typed_before(const manual::Command& command) {
    return (command.path + ' ').substr(std::string_view("zeshim ").size());
}

std::string shown_by_man(const std::string& folder = build_path("share")) {
    const Outcome shown = run_ok({{require_tool("man"), "--warnings", "-l", folder + "/zeshim.1"},
                                  {{"MANWIDTH", "300"}, {"MANOPT", "--nh --nj"}}});
    CHECK(shown.err.empty());
    return shown.out;
}

// `words` are split as bash would split them, so also at '='.
std::string bash_offers(const std::string& words, const std::string& folder = build_path("share"),
                        const std::string& dir = "") {
    const std::string script = "source \"$0\"; COMP_WORDS=(zeshim " + words +
                               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _zeshim 2>/dev/null;"
                               "printf '%s\\n' \"${COMPREPLY[@]}\"";
    return run_ok({{"bash", "-c", script, folder + "/zeshim.bash"}, {}, dir}).out;
}

// What an interactive zsh lists at each of these command lines.
std::vector<std::string> zsh_offers(const std::vector<std::string>& typed,
                                    const std::string& folder = build_path("share"),
                                    const std::string& dir = "") {
    constexpr const char* script = R"(
        zmodload zsh/zpty
        zpty shell TERM=dumb zsh -fi
        zpty -w shell "fpath=(${(q)0} \$fpath); autoload -U compinit; compinit -u -D"
        zpty -w shell 'PS1=; COLUMNS=200; LINES=999; LISTMAX=999'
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
        run_ok({joined({require_tool("zsh"), "-fc", script, folder}, typed), {}, dir}).out);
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

TEST_CASE("the docs name every command and flag") {
    const std::string docs =
        read_file(source_path("docs/commands.md")) + read_file(source_path("docs/reports.md")) +
        read_file(source_path("docs/sharing.md")) + read_file(source_path("docs/explain.md"));
    const Flags named = flags_in(docs);
    const manual::Command top = cli::command_syntax();
    for (const manual::Command* command : manual::all_commands(top)) {
        const Flags flags = flags_of(*command);
        CAPTURE(command->path, flags);
        CHECK(contains(docs, command->path));
        CHECK(std::ranges::includes(named, flags));
    }
}

TEST_CASE("every link in the manual leads to a file, and to a heading in it") {
    const auto has_heading = [](const std::string& file, const std::string& anchor) {
        return std::ranges::any_of(lines(read_file(file)), [&](std::string line) {
            if (!line.starts_with('#')) return false;
            line = std::regex_replace(line, std::regex("^#+ |[^-\\w ]"), "");
            for (char& each : line)
                each = each == ' ' ? '-' : static_cast<char>(std::tolower(each));
            return line == anchor;
        });
    };
    const std::regex link(R"(\]\((?!https:)([^#) ]*)#?([^) ]*)\))");
    for (const std::string& page : joined({source_path("README.md"), source_path("CHANGELOG.md")},
                                          list_files(source_path("docs")))) {
        const std::string text = page.ends_with(".md") ? read_file(page) : "";
        for (std::sregex_iterator found(text.begin(), text.end(), link), end; found != end;
             ++found) {
            CAPTURE(page, found->str());
            const std::string target =
                found->length(1) == 0 ? page : page.substr(0, page.rfind('/') + 1) + found->str(1);
            REQUIRE(exists(target));
            if (found->length(2) != 0) CHECK(has_heading(target, found->str(2)));
        }
    }
}

TEST_CASE("the docs' table of options is the declared one") {
    const std::string table = manual::markdown_table(manual::declared_settings());
    if (contains(read_file(source_path("docs/configuration.md")), "\n\n" + table + '\n')) return;
    // Catch2 would break the lines.
    std::cout << table << std::flush;
    FAIL("docs/configuration.md needs the table that was just printed");
}

TEST_CASE("the man page shows usage, flags and keys") {
    const std::string page = shown_by_man();
    for (const char* part :
         {"zeshim run [OPTION]... -- APP [ARGUMENT]...\n",
          "zeshim diff [OPTION]... [BEFORE [AFTER]]\n", "zeshim inspect [OPTION]... FILE...\n",
          "zeshim config check [FILE]...\n", "zeshim cache [OPTION]... [show|clear]\n",
          "-o, --output FILE\n", "--format table|json\n", "Repeatable.", "From 5 to 50.",
          "Needs --baseline.", "log.flush_seconds = 30\n", "Values: 1 to 86400."}) {
        CAPTURE(part);
        CHECK(contains(page, part));
    }
    const manual::Command top = cli::command_syntax();
    for (const manual::Command* command : manual::all_commands(top)) {
        CHECK(std::ranges::includes(flags_in(page), flags_of(*command)));
    }
}

TEST_CASE("both shells complete every command and just its flags") {
    const manual::Command top = cli::command_syntax();
    const std::vector<const manual::Command*> commands = manual::all_commands(top);
    std::vector<std::string> typed;
    for (const manual::Command* command : commands) {
        const std::string before = typed_before(*command);
        CAPTURE(before);
        CHECK(flags_in(bash_offers(before + "--")) == flags_of(*command));
        for (const manual::Command& inner : command->commands) {
            CHECK(contains(bash_offers(before + "''"), inner.name + '\n'));
        }
        typed.push_back(before + "--");
        if (!command->commands.empty()) typed.push_back(before);
    }
    const std::vector<std::string> offers = zsh_offers(typed);
    REQUIRE(offers.size() == typed.size());
    auto offer = offers.begin();
    for (const manual::Command* command : commands) {
        CAPTURE(command->path, *offer);
        CHECK(flags_in(*offer++) == flags_of(*command));
        if (command->commands.empty()) continue;
        for (const manual::Command& inner : command->commands) {
            CHECK(contains(*offer, fmt::format(" {} ", inner.name)));
        }
        ++offer;
    }
}

TEST_CASE("bash completes values, files and the program") {
    CHECK(bash_offers("inspect a.spv --device pvc,b") == "pvc,bmg\n");
    CHECK(bash_offers("report --format = h") == "html\n");
    CHECK(bash_offers("diff --format =") == "table\njson\n");
    CHECK(bash_offers("report --wide --run l") == "latest\n");
    CHECK(bash_offers("cache c") == "clear\n");
    CHECK(bash_offers("run --set mode =") == "enforce\nobserve\n");
    CHECK(bash_offers("run --set = log.enabled = f") == "false\n");
    CHECK(bash_offers("run --set max_group_size = ''") == "\n");
    CHECK(bash_offers("run --set mode = observe --q") == "--quiet\n");
    CHECK(contains(bash_offers("run -q -- ech"), "echo\n"));
    CHECK(bash_offers("run -- ./app --conf") == "\n");
    const TempDir dir;
    dir.write("my $(rules).toml", "");
    make_dirs(dir / "logs");
    const auto in_dir = [&](const char* words) {
        return bash_offers(words, build_path("share"), dir.path());
    };
    for (const char* words : {"run --config my", "tune -o my", "config check my", "run -- app my",
                              "run --set replace.spirv = my"}) {
        CAPTURE(words);
        CHECK(in_dir(words) == "my $(rules).toml\n");
    }
    CHECK(in_dir("run --log-dir ''") == "logs\n");
}

TEST_CASE("zsh completes values, files and the program") {
    const TempDir dir;
    dir.write("rules.toml", "");
    dir.write("kernels.spv", "");
    make_dirs(dir / "logs");
    struct Expected {
        std::string typed, offered, left_out;
    };
    const std::vector<Expected> cases{{"inspect a.spv --device pvc,", "bmg", "kernels"},
                                      {"diff --format=", "json", "html"},
                                      {"cache ", "clear", "kernels"},
                                      {"run --set mode=", "observe", "true"},
                                      {"run --set=log.enabled=", "false", "observe"},
                                      {"run --set replace.spirv=", "kernels.spv", "true"},
                                      {"run --config ", "rules.toml", "kernels"},
                                      {"config check ", "rules.toml", "kernels"},
                                      {"run --log-dir ", "logs", "kernels"},
                                      {"diff logs ", "kernels.spv", "--wide"},
                                      {"tune -o ", "kernels.spv", "--repeat"},
                                      {"run -q -- ech", "echo", "kernels"},
                                      {"run -- app ", "kernels.spv", "--quiet"}};
    std::vector<std::string> typed;
    for (const Expected& expected : cases) typed.push_back(expected.typed);
    const std::vector<std::string> offers = zsh_offers(typed, build_path("share"), dir.path());
    REQUIRE(offers.size() == cases.size());
    for (std::size_t i = 0; i < cases.size(); ++i) {
        CAPTURE(typed[i], offers[i]);
        CHECK(contains(offers[i], cases[i].offered));
        CHECK_FALSE(contains(offers[i], cases[i].left_out));
    }
}

TEST_CASE("both shells complete every key of the configuration, and every device") {
    const std::string keys = bash_offers("run --set ''");
    const std::vector<std::string> zsh = zsh_offers({"run --set ", "run --simulate "});
    for (const manual::Setting& setting : manual::declared_settings()) {
        CHECK(contains(keys, setting.key + "=\n"));
        CHECK(contains(zsh.at(0), setting.key));
    }
    std::string devices;
    for (const std::string& device : lines(bash_offers("run --simulate ''"))) {
        devices += (devices.empty() ? "" : ", ") + device;
        CHECK(contains(zsh.at(1), device));
    }
    const std::string refusal = User().zeshim({"doctor", "--simulate", "?"}).err;
    CAPTURE(devices, refusal);
    CHECK(contains(refusal, fmt::format("choose from {}, or", devices)));
}

TEST_CASE("shellcheck passes the bash completion") {
    run_ok({{require_tool("shellcheck"), build_path("share/zeshim.bash")}});
}

TEST_CASE("text that means something to roff or a shell is shown as it is") {
    const std::string odd = R"(.it's [a]: "$HOME" `id` \fB ~^ -x)";
    const manual::Argument value{.completion = manual::Completion::choices,
                                 .words = {"a:$b", "c'd"}};
    manual::Command top = cli::command_syntax();
    manual::Command& command = top.commands.at(0);
    command.description = "command " + odd;
    command.flags.push_back({.names = {"--odd"},
                             .value_name = "X",
                             .description = odd,
                             .completion = value.completion,
                             .words = value.words});
    const manual::SettingList settings{{.key = "one", .description = odd, .value = value},
                                       {.key = "two", .description = "plain"}};

    const TempDir dir;
    const auto write = [&](const std::string& name, const manual::Parts& parts) {
        dir.write(name, manual::filled_template(source_path("cli/share/" + name + ".in"), parts));
    };
    write("zeshim.1", manual::man_page_parts(top, settings));
    write("zeshim.bash", manual::bash_parts(top, settings));
    write("_zeshim", manual::zsh_parts(top, settings));

    CHECK(contains(shown_by_man(dir.path()), odd));
    CHECK(bash_offers("run --odd ''", dir.path()) == "a:\\$b\nc\\'d\n");
    const auto zsh =
        zsh_offers({"", "run --o", "run --set ", "run --odd ", "run --set one="}, dir.path());
    CAPTURE(zsh);
    for (const int i : {0, 1, 2}) CHECK(contains(zsh.at(i), odd));
    for (const int i : {3, 4})
        CHECK((contains(zsh.at(i), "a:\\$b") && contains(zsh.at(i), "c\\'d")));
}

TEST_CASE("a template must have a place for each part, and no other") {
    const TempDir dir;
    const std::string file = dir.write("page.in", "before\n@part@\nafter\n");
    CHECK(manual::filled_template(file, {{"part", "text\n"}}) == "before\ntext\nafter\n");
    CHECK_THROWS(manual::filled_template(file, {}));
    CHECK_THROWS(manual::filled_template(file, {{"part", ""}, {"more", ""}}));
}

}  // namespace zeshim::test
