#include "base/shared_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>

#include "base/publishing.hpp"
#include "tests/cache/child.hpp"
#include "tests/support/files.hpp"

namespace zeshim {
namespace {

using Trouble = SharedCache::Trouble;

std::string numbered_payload(std::uint64_t number) { return fmt::format("payload {}", number); }

void publish_numbers(const std::string& dir, std::uint64_t first, std::uint64_t end) {
    publish(dir, [&](PackWriter& writer) {
        for (std::uint64_t i = first; i < end; ++i)
            writer.add(Hash().add(i), as_bytes(numbered_payload(i)));
    });
}

// What a key leads to, newest first.
std::vector<std::string> offered(const SharedCache& cache, std::uint64_t number,
                                 std::optional<Trouble>& trouble) {
    std::vector<std::string> payloads;
    cache.find(
        Hash().add(number),
        [&](const Bytes& bytes) { return payloads.emplace_back(as_text(bytes)).empty(); }, trouble);
    return payloads;
}

std::uint64_t count_found(const std::string& dir, std::uint64_t end) {
    const SharedCache cache(dir);
    std::optional<Trouble> trouble;
    std::uint64_t found = 0;
    // In the middle of a merge, two packs have an entry.
    for (std::uint64_t i = 0; i < end; ++i) {
        const std::vector<std::string> payloads = offered(cache, i, trouble);
        if (!payloads.empty() && payloads.front() == numbered_payload(i)) ++found;
    }
    return found;
}

std::string only_pack(const std::string& dir) {
    const SharedCache cache(dir);
    REQUIRE(cache.packs().size() == 1);
    return cache.packs().front().path();
}

TEST_CASE("a shared cache keeps all that is published, once, in one pack") {
    const test::TempDir dir;
    publish_numbers(dir.path(), 0, 600);
    publish_numbers(dir.path(), 400, 1000);
    CHECK(count_found(dir.path(), 2000) == 1000);
    CHECK(SharedCache(dir.path()).usage().entries == 1000);
    CHECK(test::list_files(dir.path()) == std::vector{dir / "lock", only_pack(dir.path())});

    publish(dir.path(), [](PackWriter& writer) { writer.add(Hash().add(7), as_bytes("newer")); });
    std::optional<Trouble> trouble;
    CHECK(offered(SharedCache(dir.path()), 7, trouble) ==
          std::vector<std::string>{"newer", "payload 7"});
    CHECK(clear_shared(dir.path()).entries == 1001);
    CHECK(count_found(dir.path(), 10) == 0);
}

TEST_CASE("publishers at once lose nothing, and a reader always finds the earlier entries") {
    const test::TempDir dir;
    publish_numbers(dir.path(), 0, 10);
    std::list<test::Child> publishers;
    for (std::uint64_t shard = 1; shard <= 8; ++shard) {
        publishers.emplace_back(
            [&] { return publish_numbers(dir.path(), shard * 10, shard * 10 + 10), true; });
    }
    for (int round = 0; round < 200; ++round) REQUIRE(count_found(dir.path(), 10) == 10);
    for (test::Child& publisher : publishers) CHECK(publisher.succeeds());
    CHECK(count_found(dir.path(), 90) == 90);
    CHECK(SharedCache(dir.path()).packs().size() == 1);
}

TEST_CASE("a pack that is changed or cut at any byte gives no wrong entry, and says so") {
    const test::TempDir dir;
    publish_numbers(dir.path(), 0, 5);
    const std::string path = only_pack(dir.path());
    const std::string whole = test::read_file(path);
    for (std::size_t at = 0; at < whole.size(); ++at) {
        std::string changed = whole;
        changed[at] = static_cast<char>(changed[at] ^ 1);
        for (const std::string& content : {changed, whole.substr(0, at)}) {
            CAPTURE(at, content.size());
            test::write_file(path, content);
            const SharedCache cache(dir.path());
            for (std::uint64_t i = 0; i < 5; ++i) {
                std::optional<Trouble> trouble;
                const std::vector<std::string> payloads = offered(cache, i, trouble);
                REQUIRE((payloads.empty() ? trouble || !cache.troubles().empty()
                                          : payloads == std::vector{numbered_payload(i)}));
            }
        }
    }
    publish_numbers(dir.path(), 0, 5);
    CHECK(count_found(dir.path(), 5) == 5);
    CHECK(SharedCache(dir.path()).troubles().empty());
}

TEST_CASE("a shared cache that others than its owner can change is not read") {
    const test::TempDir parent;
    const std::string dir = parent / "site/cache";
    create_shared_folder(dir);
    publish_numbers(dir, 0, 1);
    const std::vector<std::pair<std::string, mode_t>> changes{
        {dir, 0775}, {dir, 0757}, {dir, 01777}, {only_pack(dir), 0664}, {parent / "site", 0777}};
    for (const auto& [path, mode] : changes) {
        CAPTURE(path, mode);
        REQUIRE(::chmod(path.c_str(), mode) == 0);
        CHECK(count_found(dir, 1) == 0);
        CHECK(test::contains(SharedCache(dir).troubles().at(0).detail, "is not trusted"));
        REQUIRE(::chmod(path.c_str(), 0755) == 0);
    }
    REQUIRE(::chmod((parent / "site").c_str(), 01777) == 0);
    REQUIRE(::symlink(dir.c_str(), (parent / "link").c_str()) == 0);
    CHECK(count_found(parent / "link", 1) == 1);
    if (::chown(only_pack(dir).c_str(), 65534, 65534) == 0) CHECK(count_found(dir, 1) == 0);
}

TEST_CASE("a new shared cache can be read by all, whatever the umask") {
    const test::TempDir parent;
    const mode_t usual = ::umask(077);
    create_shared_folder(parent / "cache");
    publish_numbers(parent / "cache", 0, 1);
    ::umask(usual);
    CHECK((File(parent / "cache", O_RDONLY).status().st_mode & 0777) == 0755);
    CHECK((File(only_pack(parent / "cache"), O_RDONLY).status().st_mode & 0777) == 0644);
}

TEST_CASE("packs of another version are left alone, and a pipe is not waited for") {
    const test::TempDir dir;
    const std::string other = dir.write("zeshim-9999-0-0.pack", "of a later release");
    CHECK(SharedCache(dir.path()).troubles().at(0).kind == Trouble::Kind::other_version);
    publish_numbers(dir.path(), 0, 1);
    CHECK((test::exists(other) && SharedCache(dir.path()).troubles().empty()));
    REQUIRE(::mkfifo((dir / new_pack_name()).c_str(), 0600) == 0);
    CHECK(count_found(dir.path(), 1) == 1);
}

}  // namespace
}  // namespace zeshim
