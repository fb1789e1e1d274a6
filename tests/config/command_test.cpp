// `zeshim config` and `zeshim cache`, as a user runs them.
#include <sys/stat.h>

#include "base/disk_cache.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

struct Configured : User {
    std::string rules = dir.write("rules.toml", R"(max_group_size = 32
[[rule]]
match = { device = "mtl", kernel = "ml::*" }
large_grf.narrow_simd = true
max_group_size = 64
[[rule]]
match = { app = ["python*", "a\"b"], driver = ">=1.6" }
large_grf.enabled = false
[[rule]]
match.device = 0x0bd5
registers.force = 256
)");
};

std::vector<std::string> without_comments(const std::string& toml) {
    std::vector<std::string> kept;
    for (const std::string& line : lines(toml)) {
        if (!line.starts_with('#')) kept.push_back(line.substr(0, line.find('#')));
    }
    return kept;
}

}  // namespace

TEST_CASE_METHOD(Configured, "config check judges each file, and fails if any is bad") {
    CHECK(zeshim({"config", "check", "rules.toml"}).out == "rules.toml: valid, 3 rules\n");
    const std::string bad = dir.write("bad.toml", "[large_grf]\nenabeld = true\n");
    const Outcome outcome = zeshim({"config", "check", "bad.toml", "rules.toml"});
    CHECK(outcome.status == 2);
    CHECK(outcome.out == "rules.toml: valid, 3 rules\n");
    CHECK(outcome.err ==
          "zeshim: " + bad +
              ":2: large_grf.enabeld: unknown key; did you mean large_grf.enabled?\n");
}

TEST_CASE_METHOD(Configured, "config check without a file judges the layers in force") {
    dir.write("zeshim.toml", "the working directory is not searched");
    CHECK(zeshim({"config", "check"}).status == 0);
    CHECK(zeshim({"config", "check"}, {{"ZESHIM_SET", "mode=fast"}}).status == 2);
    dir.write(".config/zeshim/zeshim.toml", "mode = 1");
    CHECK(contains(zeshim({"config", "check"}).err, ".config/zeshim/zeshim.toml:1: mode"));
}

TEST_CASE_METHOD(Configured, "config check finds a replacement that is missing") {
    dir.write("sub/a.toml", "[[rule]]\nmatch.module = 'abcdef'\nreplace.spirv = 'k.spv'\n");
    CHECK(contains(zeshim({"config", "check", "sub/a.toml"}).err,
                   "a.toml:3: replace.spirv: cannot read " + dir / "sub/k.spv"));
    dir.write("sub/k.spv", "");
    CHECK(zeshim({"config", "check", "sub/a.toml"}).status == 0);
}

TEST_CASE_METHOD(Configured, "config show gives origins, in a file that means the same") {
    const Outcome shown = zeshim({"config", "show", "--config", "rules.toml", "--observe", "--set",
                                  "large_grf.enabled=true"});
    CHECK(has_line(shown, {"mode = \"observe\"", "# --set"}));
    CHECK(has_line(shown, {"max_group_size = 32", rules + ":1"}));
    CHECK(has_line(shown, {"log.enabled = true", "# default"}));
    CHECK(has_line(shown, {"# large_grf.enabled = false", "overridden by --set"}));

    const Outcome again = zeshim({"config", "show", "--config", dir.write("shown", shown.out)});
    CHECK(without_comments(again.out) == without_comments(shown.out));
}

TEST_CASE_METHOD(Configured,
                 "config explain says which rules hit a kernel, and why others do not") {
    const Arguments explain{"config", "explain", "_ZTSN2ml4GemmE", "--config", rules};
    const Outcome mtl =
        zeshim(joined(explain, {"--device", "mtl-h", "--set", "max_group_size=128"}));
    CHECK(has_line(mtl, {rules + ":2", "matches"}));
    CHECK(has_line(mtl, {rules + ":6", "needs --app"}));
    CHECK(has_line(mtl, {rules + ":9", "other device"}));
    CHECK(has_line(mtl, {"large_grf.narrow_simd = true", rules + ":4"}));
    CHECK(has_line(mtl, {"max_group_size = 128", "--set", rules + ":5"}));

    const Outcome pvc =
        zeshim(joined(explain, {"--device", "0x0BD5", "--app", "python3", "--driver", "1.13.1"}));
    CHECK(has_line(pvc, {rules + ":2", "other device"}));
    CHECK(has_line(pvc, {"large_grf.enabled = false", rules + ":8"}));
    CHECK(has_line(pvc, {"registers.force = 256", rules + ":11"}));
}

TEST_CASE_METHOD(Configured, "cache shows and clears the user's cache") {
    const std::string folder = dir / ".cache/zeshim";
    CHECK(has_line(zeshim({"cache"}), {"Entries  0"}));
    const DiskCache cache(folder, 1 << 20);
    cache.store(Hash().add(1), Bytes(5000));
    cache.store(Hash().add(2), Bytes(10));

    const Outcome shown = zeshim({"cache", "show"}, {{"ZESHIM_SET", "cache.max_size_mb=7"}});
    CHECK(has_line(shown, {folder}));
    CHECK(has_line(shown, {"Entries  2"}));
    CHECK(has_line(shown, {"12 KiB of at most 7 MiB"}));
    CHECK(zeshim({"cache", "claer"}).status == 2);
    CHECK(has_line(zeshim({"cache", "clear"}), {"Removed 2 entries"}));
    CHECK(cache.usage().entries == 0);

    REQUIRE(::chmod(folder.c_str(), 0777) == 0);
    const Outcome open = zeshim({"cache"});
    CHECK(open.status == 2);
    CHECK(contains(open.err, "not trusted"));
}

}  // namespace zeshim::test
