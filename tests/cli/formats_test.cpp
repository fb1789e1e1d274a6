// Each output format, as its real readers see it, and with names that try to be more than text.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>

#include "tests/cli/logs.hpp"
#include "tests/support/browser.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

constexpr std::string_view markup =
    R"(</th></script>"'><img src=x onerror="document.title='hit'">&amp;{0}%s)";
constexpr std::string_view formula = R"(=HYPERLINK("x","y");a,b)";
constexpr std::string_view controls = "a\x1b[2J\r\n\xc2\x9b\xe2\x80\xaez";
constexpr std::string_view controls_shown = R"(a\x1b[2J\x0d\x0a\xc2\x9b\xe2\x80\xaez)";

// Worst first: markup, formula, controls. Every other text that a report shows is hostile too.
void save_hostile(const Sandbox& box) {
    const std::string all = std::string(markup) + std::string(controls);
    for (const std::uint32_t rank : {0, 1}) {
        Log log({.rank = rank, .app = all});
        log.add(log::Process{.mode = all, .rules = {all}, .config_error = all});
        std::uint32_t spill = 4000 + rank;
        for (const std::string_view name : {markup, formula, controls}) {
            log::Kernel kernel = kept(std::string(name), spill -= 1000);
            kernel.detail = kernel.reason = all;
            log.add(log::Candidate{kernel.kernel_id, kernel.name, all, all, all}).run(kernel);
        }
        log.add(log::Note{all, all, all, all, all}).add(log::LaunchPath{all, all, all, all});
        box.save(log.add(log::Device{all, all}));
    }
}

bool is_plain_ascii(const std::string& output) {
    return std::ranges::all_of(output, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

Json in_browser(const Sandbox& box, const std::string& body) {
    box.output({"report", "-o", "page.html"});
    return in_browser(box.dir, box.dir / "page.html", body);
}

}  // namespace

TEST_CASE("no command lets a log's text steer the terminal") {
    const Sandbox box;
    save_hostile(box);
    box.dir.write("logs/" + std::string(controls), "foreign");
    const std::string other = box.save(Log().run(healthy("k")), "other");
    for (const Arguments& arguments : std::vector<Arguments>{
             {"report"},
             {"report", "--wide"},
             {"report", "--format", "json"},
             {"report", "--format", "csv"},
             {"report", "--format", "html"},
             {"report", "--list-runs"},
             {"diff", other, "logs"},
             {"diff", other, "logs", "--format", "json"},
             {"check", "--max-spill", "0"},
         }) {
        const Outcome outcome = box.zeshim(arguments);
        INFO(outcome);
        CHECK(contains(outcome.out, "[2J"));
        CHECK(is_plain_ascii(outcome.out + outcome.err));
    }
    CHECK(contains(box.output({"report"}), controls_shown));

    const Outcome ran =
        box.zeshim({"run", "--", build_path("bin/zeshim_fake_app"), "a\x1b[2J:64:0"});
    CHECK(contains(ran.err, R"(a\x1b[2J)"));
    CHECK(is_plain_ascii(ran.err));
}

TEST_CASE("letters of any script are shown as they are") {
    const Sandbox box;
    box.save(Log().run(healthy("größe_核")));
    CHECK(contains(box.output({"report"}), "größe_核"));
}

TEST_CASE("JSON gives names back exactly") {
    const Sandbox box;
    save_hostile(box);
    const Json report = box.json({"report"});
    for (const std::string_view name : {markup, formula, controls}) {
        CHECK(kernel_in(report, std::string(name)).text("name") == name);
    }
}

TEST_CASE("CSV is read by DuckDB with names in one cell and no formula") {
    const Sandbox box;
    save_hostile(box);
    box.output({"report", "--rank", "0", "-o", "report.csv"});
    const Outcome outcome = run_ok(
        {{require_tool("duckdb"), "-json", "-c", "FROM read_csv('report.csv', header = true)"},
         {{"HOME", box.dir.path()}},
         box.dir.path()});
    const std::vector<Json> rows = Json::parse(outcome.out).items();
    REQUIRE(rows.size() == 3);
    CHECK(rows[0].text("name") == markup);
    CHECK(rows[0].number("launched_spill_bytes") == 3000);
    CHECK(rows[0].text("groups") == "64x1x1:1");
    CHECK(rows[1].text("demangled_name") == "'" + std::string(formula));
    CHECK(rows[2].text("name") == controls_shown);
}

TEST_CASE("the released fields of CSV and JSON keep their names") {
    const Sandbox box;
    box.save(Log().run(rebuilt("k", 64, 0)));
    const std::string header = lines(box.output({"report", "--format", "CSV"})).at(0);
    CHECK(header.starts_with(
        "demangled_name,kernel_id,name,module_hash,device,device_name,device_id,driver_version,"
        "decision,reason,detail,rules,applied,build,method,cache,error_code,cost_ms,spill_rounded,"
        "required_group_items,simd_fixed,before_registers,before_simd,before_spill_bytes,"
        "before_private_bytes,before_local_bytes,before_threads_per_eu,before_max_group_items,"
        "after_registers,after_simd,after_spill_bytes,after_private_bytes,after_local_bytes,"
        "after_threads_per_eu,after_max_group_items,launches,rebuilt_launches,fallback_launches,"
        "emulated_launches,groups,max_group_items,max_local_argument_bytes,timed_launches,"
        "device_time_ns,launched_build,launched_spill_bytes,before_occupancy,after_occupancy,"
        "occupancy,occupancy_limit,processes,ranks,ranks_disagree,advice"));
    const Json report = box.json({"report"});
    CHECK(report.number("version") == 1);
    for (const char* key : {"runs", "apps", "modes", "hosts", "processes", "ranks", "simulated",
                            "config_errors", "totals", "devices", "kernels", "disagreements",
                            "unmatched_rules", "launch_paths", "notes", "skipped"}) {
        CHECK(report.has(key));
    }
}

TEST_CASE("the HTML page sorts, filters and draws in Chromium") {
    const Sandbox box;
    box.save(Log()
                 .run(kept("k10", 900), 5)
                 .run(kept("k9", 1800), 1)
                 .run(rebuilt("cured", 3600, 0), 1000));
    const Json seen = in_browser(box, R"(
        const click = (title) => {
            all("thead button").find((button) => button.textContent === title).click();
            return names().join(" ");
        };
        const seen = { start: names().join(" "), launches: click("Launches"),
                       again: click("Launches"), spill: click("Spill"), name: click("Kernel") };
        const filter = document.getElementById("filter");
        filter.value = "REBUILT";
        filter.dispatchEvent(new Event("input"));
        const widths = (selector) => all(selector).map((bar) => bar.getBoundingClientRect().width);
        const before = widths("#spill .bar .before");
        return { ...seen, filtered: names().join(" "),
                 bars: before.map((width) => Math.round(width / before[0])).join(" "),
                 occupancy: all("#occupancy .bar")[0].textContent,
                 fetched: performance.getEntriesByType("resource").length };)");
    CHECK(seen.text("start") == "k10 k9 cured");
    CHECK(seen.text("launches") == "cured k10 k9");
    CHECK(seen.text("again") == "k9 k10 cured");
    CHECK(seen.text("spill") == "k9 k10 cured");
    CHECK(seen.text("name") == "cured k9 k10");
    CHECK(seen.text("filtered") == "cured");
    CHECK(seen.text("bars") == "1 2 4");
    CHECK(seen.text("occupancy") == "50%, registers");
    CHECK(seen.number("fetched") == 0);
}

TEST_CASE("names stay text in Chromium") {
    const Sandbox box;
    save_hostile(box);
    const Json seen = in_browser(box, R"(
        return { names: names(), tip: all("#spill .label")[0].textContent, title: document.title,
                 whole: all("tbody th")[0].title, images: all("img").length };)");
    const std::vector<Json> names = seen["names"].items();
    REQUIRE(names.size() == 6);
    CHECK(names[0].text().starts_with(markup.substr(0, 20)));
    CHECK(seen.text("whole") == markup);
    CHECK(names[2].text() == formula);
    CHECK(names[4].text() == controls_shown);
    CHECK(seen.text("tip").ends_with(names[0].text()));
    CHECK(seen.text("title") == "zeshim report");
    CHECK(seen.number("images") == 0);
}

}  // namespace zeshim::test
