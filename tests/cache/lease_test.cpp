#include <fcntl.h>

#include <catch2/catch_test_macros.hpp>

#include "base/disk_cache.hpp"
#include "tests/cache/child.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

struct Shared {
    bool another_process_gets(const Hash& wanted) const {
        return Child([&] { return cache.lease(wanted, 20).held(); }).succeeds();
    }

    TempDir dir;
    DiskCache cache{dir / "cache", 1 << 20};
    Hash key = Hash().add("kernel");
};

int next_descriptor() { return File("/dev/null", O_RDONLY).descriptor(); }

}  // namespace

TEST_CASE_METHOD(Shared, "eight processes that start together build once") {
    CHECK(all_succeed(8, [&] {
        const DiskCache::Lease lease = cache.lease(key);
        if (cache.load(key)) return true;
        File(dir / "builds", O_WRONLY | O_CREAT | O_APPEND).write_all(as_bytes("x"));
        ::usleep(100'000);
        cache.store(key, as_bytes("built"));
        return lease.held();
    }));
    CHECK(read_file(dir / "builds") == "x");
}

TEST_CASE_METHOD(Shared, "a lease moves, holds only its key, and ends with its owner") {
    DiskCache::Lease kept;
    {
        DiskCache::Lease first = cache.lease(key);
        kept = std::move(first);
    }
    CHECK(kept.held());
    CHECK_FALSE(another_process_gets(key));
    Hash neighbour = key;
    while (neighbour.add(1).hex().substr(0, 2) != key.hex().substr(0, 2)) continue;
    CHECK(another_process_gets(neighbour));
    kept = {};
    CHECK(another_process_gets(key));
}

TEST_CASE_METHOD(Shared, "a holder that is killed blocks nobody") {
    Child holder([&] {
        const DiskCache::Lease lease = cache.lease(key);
        write_file(dir / "holding", "");
        return ::sleep(60) == 0;
    });
    for (int i = 0; i < 30'000 && !exists(dir / "holding"); ++i) ::usleep(1000);
    CHECK_FALSE(cache.lease(key, 20).held());
    holder.kill();
    CHECK(cache.lease(key, 0).held());
}

TEST_CASE_METHOD(Shared, "a forked child does not keep its parent's lease") {
    DiskCache::Lease lease = cache.lease(key);
    const Child worker([] { return ::sleep(60) == 0; });
    lease = {};
    CHECK(another_process_gets(key));
}

TEST_CASE_METHOD(Shared, "a lease leaves alone a descriptor that the application has reused") {
    const int lock = [&] {
        const File folder("/dev/null", O_RDONLY);  // the cache opens its folder first
        return next_descriptor();
    }();
    DiskCache::Lease lease = cache.lease(key);
    REQUIRE(::fcntl(lock, F_GETFD) == FD_CLOEXEC);
    const File own(dir / "own", O_WRONLY | O_CREAT);
    REQUIRE(::dup2(own.descriptor(), lock) == lock);
    lease = {};
    CHECK(::close(lock) == 0);
}

TEST_CASE_METHOD(Shared, "leases leave few files and no descriptor") {
    const int before = next_descriptor();
    for (int i = 0; i < 2000; ++i) cache.lease(key.add(1));
    CHECK(list_files(dir / "cache").size() <= 256);
    CHECK(next_descriptor() == before);
}

}  // namespace zeshim::test
