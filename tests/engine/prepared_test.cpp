// Searches that find their builds in a shared cache, and the reasons that they give if they do not.
#include <fcntl.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <filesystem>

#include "base/publishing.hpp"
#include "tests/engine/scripted.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace zeshim::test {
namespace {

// A process with an empty cache of its own.
struct SiteUser : Bench {
    explicit SiteUser(const TempDir& site, const std::string& configuration = "")
        : Bench(configuration + "\ncache.shared = '" + site.path() + "'") {
        app = "solver";
        device.ip_version = 0x5004000;
        answers = {{"k:256", {.simd = 32}}};
        toolchain.compiler = "one";
    }

    engine::Decision decide_k() {
        toolchain.hash = Hash().add(toolchain.compiler).add(device.ip_version);
        if (!module) open(Names{"k", "other"});
        return decide("k");
    }

    bool has_compiled() const { return !controls().empty() || !candidates().empty(); }
    std::string miss() const { return logged.at(0).miss.value_or("none"); }
};

struct Preparer : SiteUser {
    explicit Preparer(const TempDir& shared) : SiteUser(shared), site(shared) {
        prepares = true;
        cache_dir = work.path();
    }

    // `change` may forge an entry.
    void prepare(const std::function<void(std::string&)>& change = {}) {
        decide_k();
        const DiskCache entries(cache_dir, 0);
        publish(site.path(), [&](PackWriter& writer) {
            for (const Hash& key : entries.keys()) {
                std::string payload(as_text(entries.load(key).value()));
                if (change) change(payload);
                writer.add(key, as_bytes(payload));
            }
        });
    }

    const TempDir& site;
    TempDir work;
};

std::string pack_of(const TempDir& site) { return SharedCache(site.path()).packs().front().path(); }

TEST_CASE("a prepared kernel is decided as it is created, and nothing is written") {
    const TempDir site;
    Preparer(site).prepare();
    const TempDir own;
    SiteUser reader(site);
    reader.cache_dir = own.path();
    CHECK(chosen_key(reader.decide_k()) == "k:256");
    CHECK((!reader.has_compiled() && reader.pending.empty() && reader.notes.empty()));
    CHECK((reader.logged.at(0).cache == "hit" && reader.logged.at(0).shared_cache == site.path()));
    CHECK(list_files(own.path()).empty());
}

TEST_CASE("a preparation covers the groups that its chosen build cannot take") {
    const TempDir site;
    const auto narrow = [](SiteUser& process) {
        process.answers = {{"k:128", {.spill = 4096, .simd = 16}}, {"k:256", {.simd = 16}}};
    };
    Preparer preparer(site);
    narrow(preparer);
    preparer.prepare();
    SiteUser reader(site);
    narrow(reader);
    reader.decide_k();
    reader.create("k")->build_for_launch({.group_items = 1024});
    REQUIRE(reader.logged.back().for_group_items == 1024U);
    CHECK(reader.logged_candidates.size() > 2);
    CHECK_FALSE(reader.has_compiled());
}

TEST_CASE("a miss names what differs, and the kernel is built all the same") {
    const TempDir site;
    Preparer(site).prepare();
    SiteUser reader(site);
    std::string cause;
    std::string words;
    const auto expect = [&](const char* code, const char* part) { cause = code, words = part; };
    SECTION("device") {
        reader.device.ip_version = 0x5008000;
        expect("other_device", "20.1.0, and this device is 20.2.0");
    }
    SECTION("compiler") {
        reader.toolchain.compiler = "two";
        expect("other_compiler", "from one, and this is two");
    }
    SECTION("module") {
        reader.open(Names{"k", "third"});
        expect("other_code", "another module, of solver");
    }
    SECTION("machine code") {
        reader.answers["k:128"] = {.spill = 4096, .simd = 16};
        reader.answers["k:256"] = {.simd = 16};
        expect("other_code", "other machine code");
    }
    SECTION("a cut pack") {
        std::filesystem::resize_file(pack_of(site), 1000);
        expect("damaged", "is cut short");
    }
    SECTION("damaged entries") {
        const std::string pack = pack_of(site);
        std::string content = read_file(pack);
        for (std::size_t at = 0; (at = content.find("\177ELF")) != content.npos;) content[at] = 0;
        write_file(pack, content);
        expect("damaged", "has a damaged entry");
    }
    SECTION("a folder that all can write to") {
        REQUIRE(::chmod(site.path().c_str(), 0777) == 0);
        expect("unusable", "is not trusted");
    }
    CHECK(reader.decide_k().kernel.chosen() != nullptr);
    CHECK(reader.has_compiled());
    CHECK(reader.miss() == cause);
    CHECK(contains(reader.logged.at(0).miss_detail.value(), words));
}

TEST_CASE("an entry whose control has other code serves no kernel") {
    const TempDir site;
    Preparer(site).prepare([](std::string& payload) {
        const std::size_t code =
            payload.find("\nbinary_hash") == payload.npos ? payload.npos : payload.find("low ");
        if (code != payload.npos) payload.at(payload.find('\n', code) - 1) ^= 1;
    });
    SiteUser reader(site);
    reader.decide_k();
    CHECK(reader.controls() == Names{"k:128"});
}

TEST_CASE("with rebuild.compile off a kernel gets what is cached, and else a reason") {
    const TempDir site;
    const std::string off = "rebuild.compile = false";
    SiteUser early(site, off);
    const engine::Decision skipped = early.decide_k();
    CHECK((skipped.reason().code == ReasonCode::not_cached && early.miss() == "not_held"));
    CHECK((!early.has_compiled() && early.logged.at(0).before.spill_bytes == 4096U));

    Preparer(site).prepare();
    SiteUser late(site, off);
    CHECK(chosen_key(late.decide_k()) == "k:256");
    SiteUser other(site, off + "\nrebuild.use = 'simd16'");
    CHECK(trials_of(other.decide_k()) == Names{"simd16 not_cached"});
    CHECK((other.miss() == "incomplete" && !other.has_compiled()));
}

TEST_CASE("a build that failed in a preparation is tried by the next one, and by no run") {
    const TempDir site;
    Preparer failing(site);
    failing.answers["k:256"].fails = true;
    failing.prepare();
    SiteUser reader(site, "rebuild.timeout_seconds = 7");
    reader.decide_k();
    CHECK_FALSE(reader.has_compiled());

    Preparer(site).prepare();
    CHECK(chosen_key(SiteUser(site).decide_k()) == "k:256");
}

TEST_CASE("a preparation's failure hides no build of the user's, and a lost worker none at all") {
    const TempDir site;
    Preparer failing(site);
    failing.answers["k:256"].fails = true;
    failing.prepare();
    const TempDir nothing;
    Preparer own(nothing);
    own.decide_k();
    SiteUser user(site);
    user.cache_dir = own.cache_dir;
    CHECK((chosen_key(user.decide_k()) == "k:256" && !user.has_compiled()));

    const TempDir other_site;
    Preparer killed(other_site);
    killed.worker = [&](const engine::Job& job, const Deadline&) {
        return is_control(job) ? killed.compile(job)
                               : engine::JobResult{engine::Failure{{ReasonCode::worker_died}}};
    };
    killed.prepare();
    CHECK(killed.notes.at(0) == "unprepared");
    CHECK(chosen_key(SiteUser(other_site).decide_k()) == "k:256");
}

TEST_CASE("a program may give a pack's descriptor to a file of its own") {
    const TempDir site;
    Preparer(site).prepare();
    SiteUser reader(site);
    reader.cache.shared_trouble();
    int taken = -1;
    for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
        if (real_path(link.path()).ends_with(".pack")) taken = std::stoi(link.path().filename());
    }
    const File own("/dev/null", O_RDONLY);
    const File replaced = File::adopt(::dup2(own.descriptor(), taken), "the program's");
    CHECK(chosen_key(reader.decide_k()) == "k:256");
    CHECK_FALSE(reader.has_compiled());
    CHECK(S_ISCHR(replaced.status().st_mode));
}

}  // namespace
}  // namespace zeshim::test
