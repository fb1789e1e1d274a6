#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

// Files, as a guest in someone else's process may use them. A failure throws std::system_error,
// whose message names the path.
namespace zeshim {

// Throws for the current errno: "cannot <action> <path>: <cause>".
[[noreturn]] void throw_errno(std::string_view action, const std::string& path);
// Throws "<path> is not trusted, as <cause>".
[[noreturn]] void distrust(const std::string& path, std::string_view cause);

// Owns a descriptor. One that it opens is never 0, 1 or 2: the application may have closed those.
class File {
public:
    File() = default;
    // Takes open(2)'s flags and adds O_CLOEXEC. A file that this creates has mode 0600.
    File(std::string path, int flags);
    // The same, relative to an open folder.
    File(const File& folder, const std::string& name, int flags);
    // A descriptor that the program was started with. Messages call it `name`.
    static File adopt(int descriptor, std::string name);
    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File();

    explicit operator bool() const { return descriptor_ >= 0; }
    int descriptor() const { return descriptor_; }
    const std::string& path() const { return path_; }
    // Gives the descriptor up without closing it.
    int release();

    struct stat status() const;
    // Throws FormatError if more than `max_bytes` remain.
    Bytes read_all(std::size_t max_bytes) const;
    // Leaves the file's position alone. Throws FormatError if the file ends before `into` is full.
    void read_at(std::uint64_t offset, std::span<std::uint8_t> into) const;
    // What would pass RLIMIT_FSIZE fails with EFBIG before any of it is written: no SIGXFSZ.
    void write_all(ByteView bytes) const;

    // For a folder: its entries without "." and "..", in no order.
    std::vector<std::string> list() const;
    // For a folder: `name` appears whole or not at all, with mode 0600. A symlink of that name is
    // replaced, not followed.
    void write_atomically(const std::string& name, ByteView bytes, ByteView more = {}) const;

private:
    int descriptor_ = -1;
    std::string path_;
};

// Follows symlinks, and reads pipes too. Throws FormatError past `max_bytes`.
Bytes read_file(const std::string& path, std::size_t max_bytes);

// File::write_atomically by path. The folder must exist.
void write_file_atomically(const std::string& path, ByteView bytes);

// A hidden name that no other thread, process or host is using.
std::string temporary_name();
bool is_temporary_name(std::string_view name);
// Removes the temporary files that killed writers have left in a folder.
void remove_abandoned_files(const File& folder);

// Like `mkdir -p`; the folders that it creates have mode 0700.
void make_private_dirs(const std::string& path);

// Whether it belongs to this user and nobody else can write to it.
bool is_trusted(const struct stat& status);

// `path` if it is absolute, else joined to `base`, which defaults to the working directory.
std::string absolute_path(const std::string& path, const std::string& base = {});

// With its links resolved, or else as it is.
std::string real_path(const std::string& path);
// The folder that holds `path`: "." for a bare name.
std::string parent_path(const std::string& path);

// At most 128 letters, digits, '-' and '_'; any other byte becomes '_'.
std::string safe_file_name(std::string_view name);

}  // namespace zeshim
