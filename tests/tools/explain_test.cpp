// `zeshim explain`, and the page's view of each kernel, on Intel's driver.
#include <catch2/generators/catch_generators.hpp>
#include <filesystem>

#include "tests/support/browser.hpp"
#include "tests/tools/inspector.hpp"

namespace zeshim::test {
namespace {

// Saved as on Windows. Its loop is on lines 5 to 8.
constexpr std::string_view ring_source =
    "\xef\xbb\xbf"
    "kernel void ring(global float4* out, global const float4* in, int rounds) {\r\n"
    "\tsize_t id = get_global_id(0) % 1024;\r\n"
    "\tfloat4 live[40];\r\n"
    "\t_Pragma(\"unroll\") for (int i = 0; i < 40; ++i) live[i] = in[id * 40 + i];\r\n"
    "\t_Pragma(\"nounroll\") for (int round = 0; round < rounds; ++round) {\r\n"
    "\t\t_Pragma(\"unroll\") for (int i = 0; i < 40; ++i)\r\n"
    "\t\t\tlive[i] = fma(live[i], in[round], live[(i + 1) % 40]);  // <img src=x>\x1b[2J\r\n"
    "\t}\r\n"
    "\t_Pragma(\"unroll\") for (int i = 0; i < 40; ++i) out[id * 40 + i] = live[i];\r\n"
    "}\r\n";

Json explained(const Outcome& outcome) {
    INFO(outcome);
    REQUIRE(outcome.status == 0);
    return Records{Json::parse(outcome.out)["kernels"].items()}.only();
}

std::uint64_t accesses(const Json& part) { return part.number("stores") + part.number("fills"); }

std::uint64_t accesses_in(const Json& list) {
    const Records parts{list.items()};
    return parts.sum("stores") + parts.sum("fills");
}

}  // namespace

TEST_CASE_METHOD(Inspector, "explain tells each access's loop and line, on both compilers") {
    const auto [stack, device] = GENERATE(
        table<StackKind, std::string>({{StackKind::current, "bmg"}, {StackKind::old, "dg2"}}));
    const std::string file = dir.write("a ring.cl", ring_source);
    const Json kernel =
        explained(on(stack, {"explain", "ring", file, "--device", device, "--format", "json",
                             "--listing", "--build-options=-g"}));
    const Json before = kernel["before"];
    INFO(before["lines"]);
    CHECK(before.number("stores") == kernel.number("before_spill_stores"));
    CHECK(accesses_in(before["lines"]) == accesses(before));
    const Json loop = before["loops"].items().at(0);
    CHECK(accesses(loop) == kernel.number("before_loop_spill_accesses"));
    CHECK(loop.number("line") == 5);
    CHECK(loop.number("last_line") == 7);
    const Json hottest = before["lines"].items().at(0);
    CHECK(hottest.text("file") == file);
    CHECK(hottest.number("line") == 7);
    CHECK(hottest.text("text").starts_with("            live[i] = fma"));
    const Records listing{before["listing"].items()};
    CHECK(listing.size() == kernel.number("before_instructions"));
    CHECK(listing.where("access", "fill").size() == before.number("fills"));
    CHECK(accesses(kernel["after"]) == 0);
    CHECK(kernel["after"].number("peak_live_registers") > 160);
}

TEST_CASE_METHOD(Inspector,
                 "explain credits a SYCL header's code to its caller, and names the variable") {
    require_stack_file("sycl/bin/icpx");
    const Json before =
        explained(on(StackKind::current, {"explain", "Ring", build_path("bin/sycl_lines_client"),
                                          "--device", "bmg", "--format", "json"}))["before"];
    INFO(before);
    CHECK(contains(before["lines"].items().at(0).text("text"), "sycl::fma"));
    CHECK(Records{before["lines"].items()}
              .where("file", source_path("tests/clients/sycl_lines.cpp"))
              .size() == before["lines"].items().size());
    CHECK(Records{before["spilled_variables"].items()}.where("name", "live").size() == 1);
}

TEST_CASE_METHOD(Inspector, "explain tells private accesses by loop, line and array") {
    const auto [stack, device] = GENERATE(
        table<StackKind, std::string>({{StackKind::current, "bmg"}, {StackKind::old, "dg2"}}));
    const std::string folder = "a folder/" + std::string(70, 'f');
    std::filesystem::create_directories(dir / folder);
    const std::string file =
        dir.write(folder + "/tables.cl", R"(kernel void k(global uint* data, int rounds) {
        uint keys[300], sums[5000], at = data[get_global_id(0)];
        _Pragma("nounroll") for (int i = 0; i < 300; ++i) keys[i] = data[i] * at;
        _Pragma("nounroll") for (int i = 0; i < rounds; ++i)
            sums[data[i] % 5000] += keys[(at + i) % 300];
        data[get_global_id(0)] = sums[at % 5000];
    })");
    const Arguments arguments{
        "explain", "k", file, "--device", device, "--set", "rebuild.use=original"};
    const Json before = explained(on(stack, joined(arguments, {"--format", "json"})))["before"];
    INFO(before);
    const Records arrays{before["arrays"].items()};
    REQUIRE(arrays.size() == 2);
    // A device takes one or two messages for each access.
    const std::uint64_t messages = arrays.where("name", "keys").only().number("private_stores");
    CHECK(arrays.where("name", "keys").only().number("private_loads") == messages);
    CHECK(arrays.where("name", "sums").only().number("private_loads") == 2 * messages);
    CHECK(arrays.where("name", "sums").only().number("bytes") == 20000);
    CHECK(before["loops"].items().at(0).number("private_in_loops") == 3 * messages);
    CHECK(before["lines"].items().at(0).number("line") == 5);

    const Outcome narrow = on(stack, arguments, {{"COLUMNS", "80"}});
    CHECK(has_line(narrow, {"tables.cl:5", "sums[data[i] % 5000] +="}));
    for (const std::string& line : lines(narrow.out)) CHECK(line.size() <= 80);
}

TEST_CASE_METHOD(Inspector, "the page opens a kernel's source with its hottest passage") {
    std::string source(ring_source);
    source.insert(source.find("\t_Pragma(\"nounroll"), std::string(9, '\n'));
    const std::string page =
        on(StackKind::current,
           {"explain", "ring", dir.write("ring.cl", source), "--device", "bmg", "--format", "html"})
            .out;
    REQUIRE(contains(page, "live[i] = in[id"));
    CHECK(page.find("live[i] = fma") < page.find("live[i] = in[id"));
}

TEST_CASE_METHOD(Inspector, "kernels of one size each get their own lines") {
    std::string source;
    for (const char* name : {"c", "a", "d", "b"})
        source += std::string("kernel void ") + name + "(global int* p) { *p = 7; }\n";
    const std::string file = dir.write("twins.cl", source);
    for (const auto& [name, line] : {std::pair("a", 2U), std::pair("b", 4U), std::pair("c", 1U)}) {
        const Json kernel = explained(
            on(StackKind::current, {"explain", name, file, "--device", "bmg", "--format", "json"}));
        CHECK(kernel["before"]["lines"].items().at(0).number("line") == line);
    }
}

TEST_CASE_METHOD(Inspector, "with no lines, explain tells the accesses by SPIR-V function") {
    const Json before =
        explained(on(StackKind::current,
                     {"explain", "calls_in_loop", kernel_file("spill_shapes"), "--device", "bmg",
                      "--format", "json", "--set", "large_grf.enabled=false"}))["before"];
    CHECK(before["lines"].items().empty());
    CHECK(before["functions"].items().at(0).text("name") == "callee");
    CHECK(accesses_in(before["functions"]) == accesses(before));
}

TEST_CASE_METHOD(Inspector,
                 "after a run explain needs only the cache, and says what to do without") {
    const Arguments steps{"module=" + kernel_file("mixed"), "run=spilling", "run=healthy"};
    // On the system's own C library, unlike the run.
    const auto explain = [&](const Arguments& arguments) {
        return zeshim(joined({"explain"}, arguments),
                      {{"ZESHIM_LOG_DIR", dir / "logs"}, {"ZESHIM_CACHE_DIR", dir / "cache"}});
    };
    application(steps);
    const Outcome cold = explain({"spil*", "--listing"});
    CHECK(cold.status == 0);
    CHECK(has_line(cold, {"Registers", "128", "256"}));
    CHECK(has_line(cold, {"The original's spill likely matters"}));
    CHECK(has_line(cold, {" FILL ", "send.ugm"}));
    CHECK(has_line(cold, {"no source lines", "-gline-tables-only"}));
    CHECK(contains(explain({"healthy"}).err, "zeshim run --pressure"));
    CHECK(contains(explain({"*"}).err, "matches several kernels"));
    CHECK(contains(explain({"absent"}).err, "there are spilling, healthy"));

    const std::string original = read_logs(dir / "logs").kernel("spilling").text("before_binary");
    REQUIRE(std::filesystem::remove(dir / ("cache/" + original + ".entry")));
    const Outcome gone = explain({"spilling"});
    CHECK(gone.status == 2);
    CHECK(contains(gone.err, "Run the program under zeshim once more"));
    CHECK(application(steps).where("cache", "hit").size() == 1);
    CHECK(explain({"spilling", "--listing"}).out == cold.out);

    application(steps, "pressure.enabled=true");
    const Json healthy = explained(explain({"healthy", "--format", "json"}));
    CHECK(healthy.number("peak_live_registers") == healthy["before"].number("peak_live_registers"));
}

TEST_CASE_METHOD(Inspector,
                 "the page plots each kernel and annotates its source, among 500 with long names") {
    const std::string file = dir.write("ring.cl", ring_source);
    application({"flags=-gline-tables-only",
                 "source=" + dir.write("named.cl", "#line 1 \"" + file + "\"\n" +
                                                       std::string(ring_source.substr(3))),
                 "run=ring"});
    std::string more;
    for (int i = 0; i < 499; ++i) {
        more += R"({"v":1,"type":"kernel","decision":"healthy","kernel_id":")" + std::to_string(i) +
                R"(","name":"_ZTSN4deep300)" + std::string(300, 'N') + "ILi" + std::to_string(i) +
                "EEE\"}\n";
    }
    dir.write("logs/more.jsonl", more);
    run_ok(command({"report", "logs", "-o", "page.html"}, {{"ZESHIM_CACHE_DIR", dir / "cache"}}));
    const Json seen = in_browser(dir, dir / "page.html", R"(
        const view = all("details")[0];
        view.open = false;
        all("#kernels a")[0].click();
        const boxes = (selector) => all(selector).map((each) => each.getBoundingClientRect());
        const [live, limit] = [boxes("svg .live"), boxes("svg .limit")];
        const hottest = all(".source .hot").sort((a, b) => b.style.getPropertyValue("--share") - a.style.getPropertyValue("--share"))[0];
        const seen = { open: view.open, distinct: new Set(names()).size, loops: all("svg .loop").length,
            grows: live[1].height > 1.2 * live[0].height,
            under: live.every((box, i) => box.top >= limit[i].top - 1),
            fills: boxes("svg .fill").map((box) => box.width > 0).join(),
            source: hottest.parentElement.lastElementChild.textContent, images: all("img").length,
            overflows: document.documentElement.scrollWidth > innerWidth,
            fetched: performance.getEntriesByType("resource").length };
        const filter = document.getElementById("filter");
        filter.value = "<498>";
        filter.dispatchEvent(new Event("input"));
        return { ...seen, left: names().length, hidden: view.hidden };)");
    INFO(seen);
    CHECK(seen.flag("open"));
    CHECK(seen.number("distinct") == 500);
    CHECK(seen.number("loops") == 2);
    CHECK(seen.flag("grows"));
    CHECK(seen.flag("under"));
    CHECK(seen.text("fills") == "true,false");
    CHECK(seen.text("source").ends_with("// <img src=x>\\x1b[2J\n"));
    CHECK(seen.number("images") + seen.number("fetched") == 0);
    CHECK_FALSE(seen.flag("overflows"));
    CHECK(seen.number("left") == 1);
    CHECK(seen.flag("hidden"));
}

}  // namespace zeshim::test
