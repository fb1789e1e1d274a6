#include <fcntl.h>

#include <catch2/catch_test_macros.hpp>

#include "base/disk_cache.hpp"
#include "tests/cache/child.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace zeshim::test {
namespace {

struct Shared {
    bool another_process_gets(const Hash& wanted) const {
        return Child([&] { return cache.try_lease(wanted).has_value(); }).succeeds();
    }

    TempDir dir;
    DiskCache cache{dir / "cache", 1 << 20};
    Hash key = Hash().add("kernel");
};

int next_descriptor() { return File("/dev/null", O_RDONLY).descriptor(); }

}  // namespace

TEST_CASE_METHOD(Shared, "eight processes that start together build once") {
    CHECK(all_succeed(8, [&] {
        std::optional<FileLock> lease;
        while (!(lease = cache.try_lease(key))) ::usleep(1000);
        if (cache.load(key)) return true;
        File(dir / "builds", O_WRONLY | O_CREAT | O_APPEND).write_all(as_bytes("x"));
        ::usleep(100'000);
        cache.store(key, as_bytes("built"));
        return lease->held();
    }));
    CHECK(read_file(dir / "builds") == "x");
}

TEST_CASE_METHOD(Shared,
                 "a lease holds only its key, against threads too, and ends with its owner") {
    std::optional<FileLock> kept = cache.try_lease(key);
    CHECK(kept->held());
    CHECK_FALSE(cache.try_lease(key));
    CHECK_FALSE(another_process_gets(key));
    Hash neighbour = key;
    while (neighbour.add(1).hex().substr(0, 2) != key.hex().substr(0, 2)) continue;
    CHECK(another_process_gets(neighbour));
    kept.reset();
    CHECK(another_process_gets(key));
}

TEST_CASE_METHOD(Shared, "a holder that is killed blocks nobody") {
    Child holder([&] {
        const auto lease = cache.try_lease(key);
        write_file(dir / "holding", "");
        return ::sleep(60) == 0;
    });
    REQUIRE(eventually([&] { return exists(dir / "holding"); }));
    CHECK_FALSE(cache.try_lease(key));
    holder.kill();
    CHECK(cache.try_lease(key));
}

TEST_CASE_METHOD(Shared, "a forked child does not keep its parent's lease") {
    std::optional<FileLock> lease = cache.try_lease(key);
    const Child worker([] { return ::sleep(60) == 0; });
    lease.reset();
    CHECK(another_process_gets(key));
}

TEST_CASE_METHOD(Shared, "leases leave few files, and hold no descriptor") {
    const int before = next_descriptor();
    for (int i = 0; i < 2000; ++i) cache.try_lease(key.add(1));
    CHECK(list_files(dir / "cache").size() <= 256);
    const std::size_t open = list_files("/proc/self/fdinfo").size();
    const auto lease = cache.try_lease(key);
    CHECK(lease->held());
    CHECK(list_files("/proc/self/fdinfo").size() == open);
    CHECK(next_descriptor() == before);
}

}  // namespace zeshim::test
