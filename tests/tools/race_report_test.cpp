// What the commands show of a race that an application on the fake driver has run.
#include "tests/support/log.hpp"
#include "tests/tools/user.hpp"

namespace zeshim::test {
namespace {

struct Racer : User {
    void race(const Arguments& kinds, const Environment& env = {}) const {
        run_ok(
            command(joined({"run", "--log-dir", "logs", "--set", "rebuild.select=measure", "--set",
                            "private_to_slm.enabled=true", "--set", "max_group_size=64", "--set",
                            "rebuild.min_occupancy=0", "--", build_path("bin/tuned_app"), "0"},
                           kinds),
                    merged({{"LAUNCHES", "200"}}, env)));
    }

    Records rows() const {
        return {Json::parse(zeshim({"report", "logs", "--format", "json"}).out)["kernels"].items()};
    }
};

}  // namespace

TEST_CASE_METHOD(Racer, "a report's row is of the race's winner, with the times and their spread") {
    race({"slowed", "helped", "indifferent", "tiled"});
    const Outcome table = zeshim({"report", "logs"});
    CHECK(has_line(table, {"slowed", "4,096", "kept: measured_slower"}));
    CHECK(has_line(table, {"slowed on bmg, from 8,192 work-items: original won"}));
    CHECK(has_line(table, {"grf256: 1.50 ms a launch (1.50 ms - 1.50 ms over"}));
    CHECK(has_line(table, {"original took 33% less time than grf256"}));
    CHECK(has_line(table, {"indifferent on bmg", "no build was clearly faster, so grf256 stands"}));
    CHECK(has_line(table, {"tiled", "8,192 -> 1,024", "rebuilt: slm"}));

    const Records kernels = rows();
    CHECK(kernels.size() == 4);
    const Json helped = kernels.where("name", "helped").only();
    CHECK(helped.text("launched_build") == "grf256");
    CHECK(helped.number("launches") == 200);
    CHECK(helped["race"]["builds"].items().at(1).real("median_ns") == 500'000);
    CHECK(zeshim({"check", "logs", "--kernel", "helped", "--max-spill", "0"}).status == 0);
    CHECK(zeshim({"check", "logs", "--kernel", "slowed", "--max-spill", "0"}).status == 1);
}

TEST_CASE_METHOD(Racer,
                 "a report says whose launches fit the device, and whose deserve a measurement") {
    const std::string mode = GENERATE("mode=enforce", "mode=observe");
    for (const auto& [groups, kernel] : {std::pair("64", "helped=small"), {"65", "helped=large"}})
        run_ok(command({"run", "--log-dir", "logs", "--set", mode, "--",
                        build_path("bin/tuned_app"), "0", kernel},
                       {{"GROUPS_EACH", groups}}));
    const std::string table = zeshim({"report", "logs"}).out;
    CHECK(contains(table,
                   "safe to enforce:\n    small on bmg: up to 128 groups of 32, where the device "
                   "holds 128\n"));
    CHECK(contains(table,
                   "    large on bmg: up to 130 groups of 32, where the device holds 128\n      "
                   "zeshim tune -- APP\n"));
    CHECK(rows().where("name", "large").only().flag("fills_device"));
    CHECK_FALSE(rows().where("name", "small").only().flag("fills_device"));
}

TEST_CASE_METHOD(Racer, "a report gives the verdict for each size of launch") {
    race({"crossing"});
    const Outcome table = zeshim({"report", "logs"});
    CHECK(has_line(table, {"crossing on bmg, from 8,192 work-items: grf256 won"}));
    CHECK(has_line(table, {"crossing on bmg, from 131,072 work-items: original won"}));
    CHECK(has_line(table, {"chooses its build: grf256, original from 131072."}));
    CHECK_FALSE(contains(table.out, "without zeshim"));
    CHECK(rows().only()["races_by_size"].items().size() == 2);
}

TEST_CASE_METHOD(Racer, "a kernel that races again after its record keeps all its launches") {
    race({"slowed"}, {{"LAUNCHES", "3"}});
    const std::string file = list_files(dir / "logs").at(0);
    std::string log = read_file(file);
    for (const char* type : {R"("type":"race")", R"("type":"launches")"}) {
        for (const std::string& line : lines(read_file(file))) {
            if (contains(line, type)) log += line + '\n';
        }
    }
    dir.write("twice.jsonl", log);
    const Json report = Json::parse(zeshim({"report", "twice.jsonl", "--format", "json"}).out);
    CHECK(report["totals"].number("launches") == 6);
}

TEST_CASE_METHOD(Racer, "ranks whose launches have other sizes do not disagree") {
    race({"slowed"}, {{"PMI_RANK", "0"}, {"GROUPS_EACH", "8"}});
    race({"slowed"}, {{"PMI_RANK", "1"}});
    REQUIRE(rows().size() == 2);
    CHECK_FALSE(contains(zeshim({"report", "logs"}).out, "disagree"));
}

TEST_CASE_METHOD(Racer, "ranks share a row if they share a winner, wherever that came from") {
    race({"slowed"}, {{"PMI_RANK", "0"}});
    race({"slowed"}, {{"PMI_RANK", "1"}});
    CHECK(rows().only().number("launches") == 400);
    CHECK_FALSE(rows().only()["race"].flag("cached"));

    // One file, in which the two take turns.
    std::vector<std::vector<std::string>> logs;
    for (const std::string& file : list_files(dir / "logs")) {
        if (file.ends_with(".jsonl")) logs.push_back(lines(read_file(file)));
    }
    std::string mixed;
    const auto add = [&](const std::vector<std::string>& log, std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) mixed += log[i] + '\n';
    };
    const auto is_race = [](const std::string& line) { return contains(line, R"("type":"race")"); };
    const std::size_t race_line = std::ranges::find_if(logs.at(0), is_race) - logs[0].begin();
    add(logs[0], 0, race_line);
    add(logs.at(1), 0, logs[1].size());
    add(logs[0], race_line, logs[0].size());
    const Json report =
        Json::parse(zeshim({"report", dir.write("mixed.jsonl", mixed), "--format", "json"}).out);
    CHECK(Records{report["kernels"].items()}.only().number("launches") == 400);

    race({"slowed"}, {{"PMI_RANK", "2"}, {"LAUNCHES", "4"}, {"ZESHIM_CACHE_DIR", dir / "other"}});
    CHECK(rows().where("race_outcome", "unfinished").only().text("ranks") == "2");
    CHECK(has_line(zeshim({"report", "logs"}), {"Ranks that disagree"}));
}

}  // namespace zeshim::test
