#include "base/file.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <ctime>
#include <memory>
#include <system_error>
#include <utility>

#include "base/stream_plugs.hpp"

namespace zeshim {
namespace {

// For a stream that was closed at the very moment of the opening.
int above_standard_streams(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
    const int moved = ::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    ::close(descriptor);
    return moved;
}

int open_at(int folder, const std::string& name, int flags, const std::string& shown) {
    const StreamPlugs plugs;
    for (;;) {
        const int descriptor =
            above_standard_streams(::openat(folder, name.c_str(), flags | O_CLOEXEC, 0600));
        if (descriptor >= 0) return descriptor;
        if (errno != EINTR) throw_errno((flags & O_CREAT) != 0 ? "create" : "open", shown);
    }
}

bool passes_size_limit(const File& file, std::size_t bytes) {
    rlimit limit{};
    if (::getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
    const struct stat status = file.status();
    if (!S_ISREG(status.st_mode)) return false;
    const bool appends = (::fcntl(file.descriptor(), F_GETFL) & O_APPEND) != 0;
    const off_t offset = appends ? status.st_size : ::lseek(file.descriptor(), 0, SEEK_CUR);
    return static_cast<rlim_t>(offset) + bytes > limit.rlim_cur;
}

struct CloseFolder {
    void operator()(DIR* folder) const { ::closedir(folder); }
};

}  // namespace

void throw_errno(std::string_view action, const std::string& path) {
    const int code = errno;
    throw std::system_error(code, std::generic_category(),
                            fmt::format("cannot {} {}", action, path));
}

void distrust(const std::string& path, std::string_view cause) {
    throw std::system_error(EPERM, std::generic_category(),
                            fmt::format("{} is not trusted, as {}", path, cause));
}

File::File(std::string path, int flags) : path_(std::move(path)) {
    descriptor_ = open_at(AT_FDCWD, path_, flags, path_);
}

File::File(const File& folder, const std::string& name, int flags)
    : path_(folder.path_ + '/' + name) {
    descriptor_ = open_at(folder.descriptor_, name, flags, path_);
}

File File::adopt(int descriptor, std::string name) {
    File file;
    file.descriptor_ = descriptor;
    file.path_ = std::move(name);
    return file;
}

File::File(File&& other) noexcept : descriptor_(other.release()), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
    File previous(std::move(other));
    std::swap(descriptor_, previous.descriptor_);
    std::swap(path_, previous.path_);
    return *this;
}

File::~File() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

int File::release() { return std::exchange(descriptor_, -1); }

struct stat File::status() const {
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0) throw_errno("examine", path_);
    return status;
}

Bytes File::read_all(std::size_t max_bytes) const {
    const auto refuse_past_limit = [&](std::size_t size) {
        if (size <= max_bytes) return;
        throw FormatError(fmt::format("{} is larger than the limit of {} bytes", path_, max_bytes));
    };
    const struct stat info = status();
    const auto expected = S_ISREG(info.st_mode) ? static_cast<std::size_t>(info.st_size) : 0;
    refuse_past_limit(expected);
    Bytes bytes(expected + 1);  // one more, to meet the end without growing
    std::size_t size = 0;
    for (;;) {
        if (size == bytes.size()) bytes.resize(size + std::min(size + 4096, max_bytes - size) + 1);
        const ssize_t count = ::read(descriptor_, bytes.data() + size, bytes.size() - size);
        if (count == 0) break;
        if (count < 0 && errno != EINTR) throw_errno("read", path_);
        if (count > 0) size += static_cast<std::size_t>(count);
        refuse_past_limit(size);
    }
    bytes.resize(size);
    return bytes;
}

void File::read_at(std::uint64_t offset, std::span<std::uint8_t> into) const {
    while (!into.empty()) {
        const ssize_t count =
            ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
        if (count == 0) throw FormatError(path_ + " is cut short");
        if (count < 0 && errno != EINTR) throw_errno("read", path_);
        if (count < 0) continue;
        into = into.subspan(static_cast<std::size_t>(count));
        offset += static_cast<std::uint64_t>(count);
    }
}

void File::write_all(ByteView bytes) const {
    if (passes_size_limit(*this, bytes.size())) {
        errno = EFBIG;
        throw_errno("write", path_);
    }
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) throw_errno("write", path_);
        if (count > 0) bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
}

std::vector<std::string> File::list() const {
    File own(*this, ".", O_RDONLY | O_DIRECTORY);
    const std::unique_ptr<DIR, CloseFolder> folder(::fdopendir(own.descriptor()));
    if (!folder) throw_errno("list", path_);
    own.release();
    std::vector<std::string> names;
    while (const dirent* entry = ::readdir(folder.get())) {
        const std::string_view name = entry->d_name;
        if (name != "." && name != "..") names.emplace_back(name);
    }
    return names;
}

void File::write_atomically(const std::string& name, ByteView bytes, ByteView more) const {
    const std::string temporary = temporary_name();
    const File file(*this, temporary, O_WRONLY | O_CREAT | O_EXCL);
    try {
        file.write_all(bytes);
        file.write_all(more);
        if (::renameat(descriptor_, temporary.c_str(), descriptor_, name.c_str()) != 0) {
            throw_errno("create", path_ + '/' + name);
        }
    } catch (const std::exception&) {
        ::unlinkat(descriptor_, temporary.c_str(), 0);
        throw;
    }
}

Bytes read_file(const std::string& path, std::size_t max_bytes) {
    return File(path, O_RDONLY).read_all(max_bytes);
}

void write_file_atomically(const std::string& path, ByteView bytes) {
    File(parent_path(path), O_PATH | O_DIRECTORY)
        .write_atomically(path.substr(path.rfind('/') + 1), bytes);
}

// The time keeps apart threads of the same id on hosts that share the folder.
std::string temporary_name() {
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    return fmt::format(".zeshim-{}-{:x}{:08x}.tmp", ::gettid(), now.tv_sec, now.tv_nsec);
}

bool is_temporary_name(std::string_view name) {
    return name.starts_with(".zeshim-") && name.ends_with(".tmp");
}

void remove_abandoned_files(const File& folder) {
    constexpr time_t longest_write_seconds = 3600;
    for (const std::string& name : folder.list()) {
        struct stat status {};
        if (is_temporary_name(name) &&
            ::fstatat(folder.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mtim.tv_sec < std::time(nullptr) - longest_write_seconds)
            ::unlinkat(folder.descriptor(), name.c_str(), 0);
    }
}

void make_private_dirs(const std::string& path) {
    const auto make = [&] { return ::mkdir(path.c_str(), 0700) == 0 || errno == EEXIST; };
    if (make()) return;
    if (errno != ENOENT || path.find('/') == std::string::npos) throw_errno("create", path);
    make_private_dirs(parent_path(path));
    if (!make()) throw_errno("create", path);
}

bool is_trusted(const struct stat& status) {
    return status.st_uid == ::geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string absolute_path(const std::string& path, const std::string& base) {
    if (path.starts_with('/')) return path;
    std::string folder = base;
    if (folder.empty()) {
        std::string buffer(PATH_MAX, '\0');
        if (::getcwd(buffer.data(), buffer.size()) == nullptr) throw_errno("resolve", path);
        folder = buffer.substr(0, buffer.find('\0'));
    }
    if (path == ".") return folder;
    if (!folder.ends_with('/')) folder += '/';
    return folder + (path.starts_with("./") ? path.substr(2) : path);
}

std::string real_path(const std::string& path) {
    const std::unique_ptr<char, void (*)(void*)> real(::realpath(path.c_str(), nullptr), std::free);
    return real ? real.get() : path;
}

std::string parent_path(const std::string& path) {
    const std::size_t slash = path.rfind('/', path.find_last_not_of('/'));
    if (slash == std::string::npos) return ".";
    return slash == 0 ? "/" : path.substr(0, slash);
}

std::string safe_file_name(std::string_view name) {
    constexpr std::size_t max_length = 128;
    std::string safe(name.substr(0, max_length));
    for (char& c : safe) {
        const bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (!letter && (c < '0' || c > '9') && c != '-') c = '_';
    }
    return safe.empty() ? "_" : safe;
}

}  // namespace zeshim
