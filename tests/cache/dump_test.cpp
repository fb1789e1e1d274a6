#include "formats/dump.hpp"

#include <fcntl.h>

#include <catch2/catch_test_macros.hpp>
#include <system_error>

#include "base/file.hpp"
#include "tests/cache/child.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

Dump sample() {
    const ModuleInput first{{1, 2, 3, 0}, "-DNAME=\"größe\"\n", {{7, ~std::uint64_t{0}}, {8, 0}}};
    return {{.program = true, .flags = "-g", .inputs = {first, ModuleInput{{9}, "", {}}}},
            "3f9a1c0b7d2e4a65",
            "bmg",
            "Intel(R) Arc(TM)",
            "1.6.33578",
            0xe20b};
}

// The message for the sample's manifest with `from` changed to `to`.
std::string error_after_edit(const std::string& from, const std::string& to) {
    const TempDir dir;
    const std::string path = write_dump(dir.path(), "m", sample()) + "/manifest.json";
    std::string manifest = read_file(path);
    write_file(path, manifest.replace(manifest.find(from), from.size(), to));
    try {
        read_dump(path);
    } catch (const FormatError& error) {
        CHECK(contains(error.what(), path));
        return error.what();
    }
    return "none";
}

}  // namespace

TEST_CASE("a dump reads back whole") {
    const TempDir dir;
    const Dump written = sample();
    const std::string path = write_dump(dir / "dumps", "../m", written);
    CHECK(path == dir / "dumps/___m");
    CHECK((File(path, O_PATH).status().st_mode & 0777) == 0700);

    const Dump read = read_dump(path);
    CHECK(read.module_hash == written.module_hash);
    CHECK(read.device == "bmg");
    CHECK(read.device_name == written.device_name);
    CHECK(read.driver_version == written.driver_version);
    CHECK(read.device_id == 0xe20b);
    CHECK(read.source.program);
    CHECK_FALSE(read.source.native);
    CHECK(read.source.flags == "-g");
    REQUIRE(read.source.inputs.size() == 2);
    for (std::size_t i = 0; i < 2; ++i) {
        CHECK(read.source.inputs[i].code == written.source.inputs[i].code);
        CHECK(read.source.inputs[i].flags == written.source.inputs[i].flags);
        CHECK(read.source.inputs[i].constants == written.source.inputs[i].constants);
    }
}

TEST_CASE("ranks that write one dump leave one folder") {
    const TempDir dir;
    Dump dump = sample();
    dump.source.inputs[1].code.resize(4 << 20);
    CHECK(all_succeed(8, [&] {
        const std::string path = write_dump(dir / "dumps", "m", dump);
        return path == dir / "dumps/m" && read_dump(path).source.inputs[1].code.size() == 4 << 20;
    }));
    CHECK(File(dir / "dumps", O_RDONLY).list() == std::vector<std::string>{"m"});
}

TEST_CASE("a dump takes another name where a different dump or a symlink has its own") {
    const TempDir dir;
    Dump other = sample();
    other.source.flags = "-O0";
    const std::string first = write_dump(dir.path(), "m", sample());
    const std::string second = write_dump(dir.path(), "m", other);
    CHECK(read_dump(first).source.flags == "-g");
    CHECK(read_dump(second).source.flags == "-O0");
    CHECK(write_dump(dir.path(), "m", other) == second);

    make_dirs(dir / "target");
    REQUIRE(::symlink((dir / "target").c_str(), (dir / "link").c_str()) == 0);
    CHECK(read_dump(write_dump(dir.path(), "link", other)).source.flags == "-O0");
    CHECK(list_files(dir / "target").empty());
}

TEST_CASE("a manifest that is damaged or newer is refused, and a new field is not") {
    CHECK(contains(error_after_edit("\"zeshim_dump\": 1", "\"zeshim_dump\": 2"), "newer zeshim"));
    CHECK(contains(error_after_edit("zeshim_dump", "other"), "not a zeshim dump"));
    CHECK(contains(error_after_edit("input-0.spv", "../secret"), "outside the dump"));
    CHECK(contains(error_after_edit("\"id\": 7", "\"id\": -7"), "id is not a whole number"));
    CHECK(contains(error_after_edit("\"native\"", "\"nativ\""), "'native' not found"));
    CHECK(contains(error_after_edit("{", "["), "parse error"));
    CHECK(error_after_edit("{", "\xef\xbb\xbf{\"later\": [],\r\n") == "none");
    const TempDir empty;
    CHECK_THROWS_AS(read_dump(empty.path()), std::system_error);
}

}  // namespace zeshim::test
