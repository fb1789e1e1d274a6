// Values that several commands take, and must read alike.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "tests/cli/logs.hpp"

namespace zeshim::test {

TEST_CASE("rules, report and config explain agree on what names a device") {
    const auto [typed, is_it] = GENERATE(table<std::string, bool>({{"e20b", true},
                                                                   {"0xE20B", true},
                                                                   {"8086:e20b", true},
                                                                   {"8086:0xe20b", true},
                                                                   {"BMG", true},
                                                                   {"bmg-g21", true},
                                                                   {"0xe2*", true},
                                                                   {"8086:e2*", true},
                                                                   {"b?g", true},
                                                                   {"56a0", false},
                                                                   {"8086:56a0", false},
                                                                   {"dg2", false},
                                                                   {"e20", false},
                                                                   {"*8086*", false},
                                                                   {"*Xe*", false},
                                                                   {"*e20b", true}}));
    CAPTURE(typed);
    const Sandbox box;
    box.dir.write("rule.toml", "[[rule]]\nmatch.device = '" + typed + "'\nmode = 'observe'\n");

    // The fake driver's device is a bmg with the id 0xe20b.
    const std::string ran = box.output(
        {"run", "--config", "rule.toml", "--", build_path("bin/zeshim_fake_app"), "k:64:0"});
    CHECK(contains(ran, "registers=128") == is_it);
    CHECK(kernel_names(box.json({"report", "--device", typed})) == (is_it ? "k" : ""));
    for (const char* device : {"e20b", "0xe20b", "8086:E20B"}) {
        CHECK(contains(box.output(
                           {"config", "explain", "k", "--config", "rule.toml", "--device", device}),
                       " matches ") == is_it);
    }
}

TEST_CASE("no flag with an empty value swallows the next word") {
    const Sandbox box;
    int flags = 0;
    for (const Arguments& command : std::vector<Arguments>{{"run"},
                                                           {"report"},
                                                           {"diff"},
                                                           {"check"},
                                                           {"inspect", "m.spv"},
                                                           {"prepare", "m.spv"},

                                                           {"tune"},
                                                           {"doctor"},
                                                           {"config", "show"},
                                                           {"config", "explain", "k"}}) {
        for (const std::string& line : lines(box.output(joined(command, {"--help"})))) {
            const std::size_t start = line.find("--");
            const std::size_t end = line.find(' ', start);
            const bool takes_value = line.starts_with("  -") && end != line.npos &&
                                     line[end + 1] != ' ' && !contains(line, "Excludes") &&
                                     !line.substr(end).starts_with(" Needs:");
            const std::string flag = takes_value ? line.substr(start, end - start) : "";
            if (!takes_value || flag == "--build-options") continue;
            CAPTURE(command, flag);
            const Outcome outcome = box.zeshim(joined(command, {flag + '=', "1"}));
            CHECK(outcome.status == 2);
            CHECK(contains(outcome.err, flag + ": the value is empty"));
            ++flags;
        }
    }
    CHECK(flags > 50);
    CHECK(contains(box.zeshim({"inspect", "--build-options=", "m.spv"}).err, "cannot read m.spv"));
}

TEST_CASE("a word that only looks like an empty flag is left as it is") {
    const Sandbox box;
    CHECK(box.output({"run", "echo", "--config=", "x"}) == "--config= x\n");
    box.save(Log().run(healthy("--app=")));
    CHECK(kernel_names(box.json({"report", "--kernel", "--app="})) == "--app=");
}

}  // namespace zeshim::test
