#include "base/disk_cache.hpp"

#include <fcntl.h>

#include <array>
#include <catch2/catch_test_macros.hpp>
#include <system_error>

#include "tests/cache/child.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

constexpr std::uint64_t block = 4096;

Hash key(std::uint64_t number) { return Hash().add(number); }

struct Cache {
    explicit Cache(std::uint64_t blocks = 1024) : cache(folder, blocks * block) {}

    std::string entry(std::uint64_t number) const {
        return folder + '/' + key(number).hex() + ".entry";
    }
    void store(std::uint64_t number, std::string_view payload = "payload") const {
        cache.store(key(number), as_bytes(payload));
    }
    std::string load(std::uint64_t number) const {
        const auto bytes = cache.load(key(number));
        return bytes ? std::string(as_text(*bytes)) : "miss";
    }

    TempDir dir;
    std::string folder = dir / "deep/cache";
    DiskCache cache;
};

void set_time(const std::string& path, time_t seconds) {
    const std::array<timespec, 2> times{{{seconds, 0}, {seconds, 0}}};
    REQUIRE(::utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0);
}

mode_t mode_of(const std::string& path) { return File(path, O_PATH).status().st_mode & 0777; }

}  // namespace

TEST_CASE("the cache returns what was last stored, from private files") {
    const Cache c;
    CHECK(c.load(1) == "miss");
    CHECK_FALSE(exists(c.folder));
    c.store(1, "first");
    c.store(1, "second");
    c.store(2, "");
    CHECK(c.load(1) == "second");
    CHECK(c.load(2).empty());
    CHECK(mode_of(c.folder) == 0700);
    CHECK(mode_of(c.entry(1)) == 0600);
}

TEST_CASE("an entry with any byte changed or cut off is a miss, and can be stored again") {
    const Cache c;
    c.store(1);
    const std::string whole = read_file(c.entry(1));
    for (std::size_t i = 0; i < whole.size(); ++i) {
        std::string changed = whole;
        changed[i] ^= 1;
        write_file(c.entry(1), changed);
        CHECK(c.load(1) == "miss");
        write_file(c.entry(1), whole.substr(0, i));
        CHECK(c.load(1) == "miss");
    }
    c.store(1);
    CHECK(c.load(1) == "payload");
    REQUIRE(::rename(c.entry(1).c_str(), c.entry(2).c_str()) == 0);
    CHECK(c.load(2) == "miss");
}

TEST_CASE("what others can write is not trusted") {
    const Cache c;
    c.store(1);
    for (const mode_t mode : {0620, 0602}) {
        REQUIRE(::chmod(c.entry(1).c_str(), mode) == 0);
        CHECK(c.load(1) == "miss");
        REQUIRE(::chmod(c.folder.c_str(), mode | 0700) == 0);
        CHECK_THROWS_AS(c.load(1), std::system_error);
        CHECK_THROWS_AS(c.store(1), std::system_error);
        CHECK_THROWS_AS(c.cache.try_lease(key(1)), std::system_error);
        REQUIRE(::chmod(c.folder.c_str(), 0755) == 0);
    }
    struct stat status = File(c.folder, O_PATH).status();
    CHECK(is_trusted(status));
    ++status.st_uid;
    CHECK_FALSE(is_trusted(status));
}

TEST_CASE("the cache follows no symlink and opens no pipe") {
    const Cache c;
    c.store(1);
    const std::string outside = c.dir / "outside";
    REQUIRE(::rename(c.entry(1).c_str(), outside.c_str()) == 0);
    const std::string before = read_file(outside);
    REQUIRE(::symlink(outside.c_str(), c.entry(1).c_str()) == 0);
    CHECK(c.load(1) == "miss");
    c.store(1, "new");
    CHECK(c.load(1) == "new");

    REQUIRE(::mkfifo(c.entry(2).c_str(), 0600) == 0);
    CHECK(c.load(2) == "miss");

    REQUIRE(::unlink((c.folder + "/growth").c_str()) == 0);
    REQUIRE(::symlink(outside.c_str(), (c.folder + "/growth").c_str()) == 0);
    CHECK_THROWS_AS(c.store(3), std::system_error);
    CHECK(read_file(outside) == before);

    REQUIRE(::symlink(c.folder.c_str(), (c.dir / "link").c_str()) == 0);
    CHECK_THROWS_AS(DiskCache(c.dir / "link/", block).load(key(1)), std::system_error);
}

TEST_CASE("the cap holds after every store, and the least recently used go") {
    const Cache c(32);
    for (std::uint64_t i = 0; i < 100; ++i) {
        c.store(i);
        set_time(c.entry(i), static_cast<time_t>(1000 + i));
        REQUIRE(c.load(0) == "payload");
        REQUIRE(c.cache.usage().bytes <= 32 * block);
    }
    CHECK(c.load(1) == "miss");
    for (std::uint64_t i = 75; i < 100; ++i) CHECK(c.load(i) == "payload");
}

TEST_CASE("the folder is swept once for each eighth of the cap, not for each store") {
    const Cache c(80);
    c.store(0);
    // Only a sweep removes what a killed writer left.
    const std::string abandoned = c.folder + '/' + temporary_name();
    int sweeps = 0;
    for (std::uint64_t i = 1; i < 220; ++i) {
        write_file(abandoned, "");
        set_time(abandoned, 1000);
        c.store(i);
        sweeps += exists(abandoned) ? 0 : 1;
    }
    CHECK(sweeps == 20);
}

TEST_CASE("a payload that would fill the cache evicts nothing") {
    const Cache c(8);
    c.store(1);
    c.store(2, std::string(8 * block, 'x'));
    CHECK(c.load(1) == "payload");
    CHECK(c.load(2) == "miss");
}

TEST_CASE("processes that store at once never expose half an entry, and keep the cap") {
    const Cache c(64);
    const std::string payload(3 * block, 'x');
    const auto store_own = [&] {
        for (std::uint64_t i = 1; i < 40; ++i) {
            c.store(static_cast<std::uint64_t>(::getpid()) * 100 + i);
        }
        return true;
    };
    CHECK(all_succeed(8, store_own));
    CHECK(c.cache.usage().bytes <= 64 * block);

    const Cache roomy;
    const auto store_same = [&] {
        for (int i = 0; i < 40; ++i) {
            roomy.store(0, payload);
            if (roomy.load(0) != payload) return false;
        }
        return true;
    };
    CHECK(all_succeed(8, store_same));
}

TEST_CASE("clearing removes entries and nothing else") {
    const Cache c;
    CHECK(c.cache.clear().entries == 0);
    c.store(1);
    c.store(2, std::string(block, 'x'));
    write_file(c.folder + "/notes.entry", "mine");
    CHECK(c.cache.usage().entries == 2);
    CHECK(c.cache.clear().bytes == 3 * block);
    CHECK(c.cache.usage().entries == 0);
    CHECK(exists(c.folder + "/notes.entry"));
}

}  // namespace zeshim::test
