// Each folder here holds what one release wrote and offered. Never write them anew: they stand for
// the files and scripts that users keep. Only host names and folders in them were replaced.

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/cli/logs.hpp"
#include "tests/support/stacks.hpp"

namespace zeshim::test {
namespace {

using Tree = nlohmann::json;

std::string any_release() {
    const std::string release = GENERATE("1.0", "1.1");
    return source_path("tests/compatibility/" + release);
}

std::string fixture() { return source_path("tests/compatibility/1.0/log.jsonl"); }

// Every field is still there with its value. Only wording for people may change.
void check_still_holds(const Tree& released, const Tree& today, const std::string& path = "") {
    CAPTURE(path);
    if (path.ends_with("/advice") || path.ends_with("/source_changes")) {
        CHECK(today.is_array());
    } else if (released.is_object()) {
        for (const auto& [key, value] : released.items()) {
            check_still_holds(value, today.at(key), std::string(path).append("/").append(key));
        }
    } else if (released.is_array()) {
        REQUIRE(today.size() == released.size());
        for (std::size_t i = 0; i < released.size(); ++i) {
            check_still_holds(released[i], today[i], path);
        }
    } else {
        CHECK(today.dump() == released.dump());
    }
}

// Such as "kernel.name".
std::set<std::string> fields_in(const std::string& log) {
    std::set<std::string> fields;
    for (const std::string& line : lines(log)) {
        const Tree record = Tree::parse(line);
        for (const auto& field : record.items()) {
            fields.insert(record.at("type").get<std::string>() + '.' + field.key());
        }
    }
    return fields;
}

}  // namespace

TEST_CASE("a log of format version 1 still opens") {
    const Sandbox box;
    const Json report = box.json({"report", fixture()});
    CHECK(report["skipped"].items().empty());
    CHECK(kernel_names(report) == "gemm_tile reaction_rates attention_row scale_vector");
    CHECK(report["totals"].number("launches") == 8);
    CHECK(report["totals"].number("emulated_launches") == 1);
    CHECK(report["unmatched_rules"].dump() == R"(["/site/zeshim.toml:6"])");
    CHECK(report["launch_paths"].items().at(0).text("path") == "emulated");
    CHECK(report["notes"].items().at(0).text("reason") == "options_changed");
    CHECK(report["devices"].items().at(0).number("max_local_bytes") == 131072);

    const Json tile = kernel_in(report, "gemm_tile");
    CHECK(tile.number("before_spill_bytes") == 7104);
    CHECK(tile.number("after_registers") == 256);
    CHECK(tile.number("fallback_launches") == 1);
    const Json rates = kernel_in(report, "reaction_rates");
    CHECK(rates.text("launched_build") == "simd16+slm");
    CHECK(rates["candidates"].items().size() == 4);
    CHECK(box.zeshim({"check", "--baseline", fixture(), fixture()}).status == 0);
}

TEST_CASE("a released timeline still gives its trace") {
    const std::string release = source_path("tests/compatibility/1.1");
    check_still_holds(
        Tree::parse(read_file(release + "/trace.json")),
        Tree::parse(Sandbox().output({"report", release + "/log.jsonl", "--format", "trace"})));
}

TEST_CASE("a released log gives the JSON and the CSV columns that its release gave") {
    const std::string release = any_release();
    const std::string log = release + "/log.jsonl";
    const Sandbox box;
    check_still_holds(Tree::parse(read_file(release + "/report.json")),
                      Tree::parse(box.output({"report", log, "--format", "json"})));
    check_still_holds(Tree::parse(read_file(release + "/diff.json")),
                      Tree::parse(box.output({"diff", log, log, "--format", "json"})));
    // Scripts count columns, so new ones go last.
    CHECK(box.output({"report", log, "--format", "csv"})
              .starts_with(lines(read_file(release + "/report-columns.csv")).at(0)));
}

TEST_CASE("today's log has every field of a released one") {
    const std::string release = any_release();
    const TempDir dir;
    run_ok(require_stack(StackKind::old)
               .simulate("dg2",
                         {build_path("bin/client_linked"), "module=" + kernel_file("mixed"),
                          "run=spilling", "launch-with-arguments"},
                         shim_environment(dir, "build.add_options=-cl-mad-enable")));
    run({{build_path("bin/zeshim_fake_app"), "--exit", "3", "raced:4096:0"},
         shim_environment(dir, "rebuild.select=measure")});
    std::set<std::string> today;
    for (const std::string& log : list_files(dir / "logs")) {
        if (log.ends_with(".jsonl")) today.merge(fields_in(read_file(log)));
    }
    for (const std::string& field : fields_in(read_file(release + "/log.jsonl"))) {
        CAPTURE(field);
        CHECK(today.contains(field));
    }
}

TEST_CASE("a released configuration means what it meant") {
    const std::string release = any_release();
    const std::string shown =
        Sandbox().output({"config", "show", "--config", release + "/config.toml"});
    std::size_t at = 0;
    for (const std::string& line : lines(read_file(release + "/config-shown.txt"))) {
        CAPTURE(line);
        at = shown.find(line, at);
        REQUIRE(at != std::string::npos);
    }
}

TEST_CASE("a released dump builds with its own device, options and constants") {
    const std::string dump = any_release() + "/dump";
    const Sandbox box;
    const Command plain = box.command({"inspect", dump, "--format", "json"});
    const Outcome outcome =
        run_ok(require_stack(StackKind::current).command(plain.argv, plain.env));
    const Json kernel = kernel_in(Json::parse(outcome.out), "specialised");
    CHECK(kernel.text("device") == "bmg");
    CHECK(kernel.text("module_hash") ==
          Json::parse(read_file(dump + "/manifest.json")).text("module_hash"));
    CHECK(kernel.number("before_local_bytes") == 1024);
}

TEST_CASE("every released flag is still offered") {
    std::map<std::string, std::string> help;
    for (const std::string& line : lines(read_file(any_release() + "/flags.txt"))) {
        const std::string command = line.substr(0, line.rfind(' '));
        const std::string flag = line.substr(line.rfind(' ') + 1);
        std::string& offered = help[command];
        if (offered.empty()) {
            offered = run_ok({{"sh", "-c", "\"$0\" " + command + " --help", zeshim_command()}}).out;
            std::ranges::replace(offered, ',', ' ');
        }
        CAPTURE(line);
        CHECK(contains(offered, ' ' + flag + ' '));
    }
}

TEST_CASE("every released export is still there") {
    const std::string symbols = run_ok({{"nm", "-D", "--defined-only", shim_library()}}).out;
    for (const std::string& name : lines(read_file(any_release() + "/exports.txt"))) {
        CAPTURE(name);
        CHECK(contains(symbols, ' ' + name + '\n'));
    }
}

}  // namespace zeshim::test
