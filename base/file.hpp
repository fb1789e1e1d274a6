#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.hpp"

// File access that is safe inside someone else's process. A failure throws std::system_error, whose
// message names the path.
namespace zeshim {

// Throws for the current errno: "cannot <action> <path>: <cause>".
[[noreturn]] void throw_errno(std::string_view action, const std::string& path);
// Throws "<path> is not trusted, as <cause>".
[[noreturn]] void distrust(const std::string& path, std::string_view cause);

// Owns a descriptor. It never opens a file as 0, 1 or 2, which the application may have closed.
class File {
public:
    File() = default;
    // Takes open(2)'s flags and adds O_CLOEXEC. A file that this creates has mode 0600.
    File(std::string path, int flags);
    // Opens `name` in the same way, relative to an open folder.
    File(const File& folder, const std::string& name, int flags);
    // Takes over a descriptor that the program was started with. Messages call it `name`.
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
    // A write that would pass RLIMIT_FSIZE writes nothing and fails with EFBIG, without SIGXFSZ.
    void write_all(ByteView bytes) const;

    // Returns this folder's entries without "." and "..", in no order.
    std::vector<std::string> list() const;
    // Writes the file `name` in this folder. It appears whole or not at all, with mode 0600. A
    // symlink of that name is replaced, not followed.
    void write_atomically(const std::string& name, ByteView bytes, ByteView more = {}) const;

private:
    int descriptor_ = -1;
    std::string path_;
};

// Follows symlinks, and reads pipes too. Throws FormatError past `max_bytes`.
Bytes read_file(const std::string& path, std::size_t max_bytes);

// Calls File::write_atomically on the path's folder, which must exist.
void write_file_atomically(const std::string& path, ByteView bytes);

// Returns a hidden file name that no other thread, process or host is using.
std::string temporary_name();
bool is_temporary_name(std::string_view name);
// Removes the temporary files that killed writers have left in a folder.
void remove_abandoned_files(const File& folder);

// Like `mkdir -p`; the folders that it creates have mode 0700.
void make_private_dirs(const std::string& path);

// Whether the file belongs to this user and nobody else can write to it.
bool is_trusted(const struct stat& status);

// Returns `path` if it is absolute, and otherwise joins it to `base`, which defaults to the working
// directory.
std::string absolute_path(const std::string& path, const std::string& base = {});

// Returns `path` with its symlinks resolved, or unchanged if that fails.
std::string real_path(const std::string& path);
// Returns the folder that holds `path`, or "." for a bare name.
std::string parent_path(const std::string& path);

// Cuts `name` to 128 bytes, and turns any byte but a letter, a digit or '-' into '_'.
std::string safe_file_name(std::string_view name);

}  // namespace zeshim
