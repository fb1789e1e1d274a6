// Copies of the loader under other names, as Python packages bundle them.

#include "tests/shim/hosts.hpp"
#include "tests/shim/scenario.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

// A loader, and a plugin that is linked to it.
struct Bundle {
    std::string loader;
    std::string plugin;
};

struct Bundles {
    // The names have one length, so that nothing else in the files moves.
    Bundle make(char letter) const {
        const std::string usual = "libze_loader.so.1";
        const std::string name = fmt::format("libbundled-{}.so.1", letter);
        const auto renamed = [&](const std::string& path) {
            std::string file = read_file(path);
            for (std::size_t at = 0; (at = file.find(usual, at)) != std::string::npos;) {
                file.replace(at, usual.size(), name);
            }
            return file;
        };
        return {dir.write(name, renamed(library)),
                dir.write(fmt::format("plugin-{}.so", letter), renamed(PLUGIN))};
    }

    Strings run_host(const Arguments& steps, const Environment& more = {}) const {
        const std::string path = dir.path() + ":" + library.substr(0, library.rfind('/'));
        const Outcome outcome =
            run({joined({HOST, "steps"}, steps),
                 host_environment(dir, merged({{"LD_LIBRARY_PATH", path}}, more))});
        CAPTURE(library, steps, outcome);
        CHECK(outcome.status == 0);
        return lines(outcome.out);
    }

    std::string library = LOADER;
    TempDir dir;
};

constexpr const char* followed = "256 128";

}  // namespace

TEST_CASE("a loader under any name is followed, by every route") {
    const Bundles bundles;
    const Bundle only = bundles.make('a');
    const std::string route = GENERATE("plugin", "symbols", "tables");
    CHECK(bundles.run_host({route, route == "plugin" ? only.plugin : only.loader}) ==
          Strings{followed});
}

TEST_CASE("two loaders in one process are both followed") {
    const Bundles bundles{GENERATE(false, true) ? require_stack_file("loader/lib/libze_loader.so.1")
                                                : LOADER};
    const auto step = [](const std::string& route, const Bundle& bundle) {
        return Arguments{route, route == "plugin" ? bundle.plugin : bundle.loader};
    };
    const Arguments first = step(GENERATE("plugin", "symbols"), bundles.make('a'));
    const Arguments second = step(GENERATE("plugin", "symbols", "tables"), bundles.make('b'));
    // Then each takes only the handles that it has wrapped itself.
    Environment env{{"ZE_ENABLE_LOADER_INTERCEPT", "1"}};
    // The newer loader leaks a table each time that the host fetches one.
    env["LSAN_OPTIONS"] = "suppressions=" + bundles.dir.write("leaks", "leak:libbundled-b\n");
    CHECK(bundles.run_host(joined(joined(first, second), first), env) == Strings(3, followed));
    CHECK(read_logs(bundles.dir / "logs").of_type("note").empty());
}

TEST_CASE("a loader that is only loaded gets no calls that were meant for another") {
    const Bundles bundles{require_stack_file("loader/lib/libze_loader.so.1")};
    const Bundle used = bundles.make('a');
    const bool is_disabled = GENERATE(false, true);
    const Environment env{{"ZESHIM_DISABLE", is_disabled ? "1" : ""}};
    const auto runs = [&](const Arguments& steps) {
        return bundles.run_host(steps, env) == Strings{is_disabled ? "128 128" : followed};
    };
    CHECK(runs({"local", bundles.library, "symbols", used.loader}));
    CHECK(runs({"local", bundles.library, "plugin", used.plugin}));
    CHECK(runs({"local", used.plugin, "global", bundles.library, "plugin", used.plugin}));
    // The plugin's calls go to the global one. Two such copies crash at exit, with no shim too.
    CHECK(runs({"global", bundles.library, "plugin", used.plugin, "quit", ""}));
}

TEST_CASE("a loader past the third is passed through, and named in the summary") {
    const Bundles bundles{require_stack_file("loader/lib/libze_loader.so.1")};
    Arguments steps;
    for (const char letter : {'a', 'b', 'c'})
        steps = joined(steps, {"symbols", bundles.make(letter).loader});
    const Bundle last = bundles.make('d');
    steps = joined(steps, GENERATE(false, true) ? Arguments{"plugin", last.plugin}
                                                : Arguments{"symbols", last.loader});
    CHECK(bundles.run_host(steps) == Strings{followed, followed, followed, "128 128"});
    const Records notes = read_logs(bundles.dir / "logs").where("reason", "second_loader");
    REQUIRE(notes.size() == 1);
    CHECK(contains(notes.begin()->text("detail"), "libbundled-d"));
}

}  // namespace zeshim::test
