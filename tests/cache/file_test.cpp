#include "base/file.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <catch2/catch_test_macros.hpp>
#include <system_error>

#include "tests/cache/child.hpp"
#include "tests/support/files.hpp"

namespace zeshim::test {
namespace {

std::string failure_of(const auto& step) {
    try {
        step();
    } catch (const std::system_error& error) {
        return error.what();
    }
    return "none";
}

}  // namespace

TEST_CASE("a file is read up to its limit") {
    const TempDir dir;
    const std::string path = dir.write("five", "12345");
    CHECK(as_text(zeshim::read_file(path, 5)) == "12345");
    CHECK_THROWS_AS(zeshim::read_file(path, 4), FormatError);
    CHECK_THROWS_AS(zeshim::read_file("/dev/zero", 100'000), FormatError);
    // Its stated size is 0.
    CHECK(contains(as_text(zeshim::read_file("/proc/self/status", 1 << 20)), "Threads:"));
}

TEST_CASE("a failure names its path and cause") {
    const TempDir dir;
    const std::string below_file = dir.write("file", "") + "/a/b";
    CHECK(failure_of([&] { make_private_dirs(below_file); }) ==
          "cannot create " + below_file + ": Not a directory");
    CHECK(failure_of([] { File("/dev/full", O_WRONLY).write_all(as_bytes("x")); }) ==
          "cannot write /dev/full: No space left on device");
}

TEST_CASE("an atomic write replaces a planted symlink") {
    const TempDir dir;
    const std::string target = dir.write("target", "precious");
    REQUIRE(::symlink(target.c_str(), (dir / "file").c_str()) == 0);
    write_file_atomically(dir / "file", as_bytes("new"));
    CHECK(read_file(dir / "file") == "new");
    CHECK(read_file(target) == "precious");
}

TEST_CASE("a file size limit is an error, not a signal, and leaves nothing behind") {
    const TempDir dir;
    const std::string log = dir.write("log", "12345678");
    CHECK(Child([&] {
              const rlimit limit{10, 10};
              ::setrlimit(RLIMIT_FSIZE, &limit);
              const File file(log, O_WRONLY | O_APPEND);
              file.write_all(as_bytes("90"));
              return contains(failure_of([&] { file.write_all(as_bytes("x")); }), "too large") &&
                     contains(failure_of([&] { write_file_atomically(dir / "big", Bytes(11)); }),
                              "too large");
          }).succeeds());
    CHECK(list_files(dir.path()) == std::vector{log});
}

TEST_CASE("a file never takes the place of a closed standard stream") {
    CHECK(Child([] {
              ::close(STDOUT_FILENO);
              const File file("/dev/null", O_WRONLY);
              return ::fcntl(file.descriptor(), F_GETFD) == FD_CLOEXEC &&
                     ::fcntl(STDOUT_FILENO, F_GETFD) == -1;
          }).succeeds());
}

TEST_CASE("a path's parent ignores slashes at its end") {
    CHECK(parent_path("/a/b") == "/a");
    CHECK(parent_path("/a/b//") == "/a");
    CHECK(parent_path("/a") == "/");
    CHECK(parent_path("a") == ".");
}

}  // namespace zeshim::test
