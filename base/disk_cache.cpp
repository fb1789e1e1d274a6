#include "base/disk_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

// The folder holds `<key>.entry` files, at most 256 empty `<xx>.lock` files, and `growth`, whose
// length is the number of blocks stored since the last sweep. Appending to it is atomic among
// threads and processes alike. A sweep leaves an eighth of the cap free and runs when that is
// used up, so the folder is listed once for each eighth, not once for each store.
namespace zeshim {
namespace {

constexpr std::uint64_t block_bytes = 4096;
constexpr std::string_view entry_suffix = ".entry";
constexpr std::size_t key_digits = 32;
constexpr std::size_t max_entry_bytes = 2 * max_module_bytes;
// Never blocks on a planted pipe.
constexpr int guarded = O_NOFOLLOW | O_NONBLOCK;

std::uint64_t blocks(std::uint64_t bytes) { return (bytes + block_bytes - 1) / block_bytes; }

std::string entry_name(const Hash& key) { return key.hex().append(entry_suffix); }

bool is_entry_name(std::string_view name) {
    return name.find_first_not_of("0123456789abcdef") == key_digits &&
           name.substr(key_digits) == entry_suffix;
}

// Follows the payload, and is of one length.
std::string seal(const Hash& key, ByteView payload) {
    return fmt::format("\nzeshim cache {} {}", cache_version, Hash().add(key).add(payload).hex());
}

[[noreturn]] void distrust(const std::string& path, std::string_view cause) {
    throw std::system_error(EPERM, std::generic_category(),
                            fmt::format("{} is not trusted, as {}", path, cause));
}

// Empty if it does not exist.
File open_folder(const std::string& dir) {
    struct stat status {};
    if (::lstat(dir.c_str(), &status) != 0 && errno == ENOENT) return {};
    if (S_ISLNK(status.st_mode)) distrust(dir, "it is a symlink (name its target instead)");
    File folder(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (!is_trusted(folder.status())) distrust(dir, "another user owns it or can write to it");
    return folder;
}

File create_folder(const std::string& dir) {
    make_private_dirs(dir);
    File folder = open_folder(dir);
    if (!folder) throw_errno("open", dir);
    return folder;
}

bool is_trusted_file(const struct stat& status) {
    return S_ISREG(status.st_mode) && is_trusted(status);
}

File open_bookkeeping(const File& folder, const std::string& name) {
    File file(folder, name, O_RDWR | O_CREAT | O_APPEND | guarded);
    if (!is_trusted_file(file.status())) distrust(file.path(), "it is not a private file");
    return file;
}

struct Entry {
    std::string name;
    timespec used{};
    std::uint64_t bytes = 0;
};

std::vector<Entry> list_files(const File& folder, bool (*wanted)(std::string_view)) {
    std::vector<Entry> entries;
    for (std::string& name : folder.list()) {
        struct stat status {};
        if (!wanted(name) ||
            ::fstatat(folder.descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) {
            continue;
        }
        const auto size = static_cast<std::uint64_t>(status.st_size);
        entries.push_back({std::move(name), status.st_mtim, blocks(size) * block_bytes});
    }
    return entries;
}

DiskCache::Usage total(const std::vector<Entry>& entries) {
    DiskCache::Usage usage{entries.size(), 0};
    for (const Entry& entry : entries) usage.bytes += entry.bytes;
    return usage;
}

void remove(const File& folder, const Entry& entry) {
    if (::unlinkat(folder.descriptor(), entry.name.c_str(), 0) != 0 && errno != ENOENT) {
        throw_errno("remove", folder.path() + '/' + entry.name);
    }
}

// What writers that were killed left behind.
void remove_abandoned(const File& folder) {
    constexpr time_t longest_write_seconds = 3600;
    for (const Entry& entry : list_files(folder, is_temporary_name)) {
        if (entry.used.tv_sec < std::time(nullptr) - longest_write_seconds) remove(folder, entry);
    }
}

void sweep(const File& folder, std::uint64_t keep_bytes) {
    remove_abandoned(folder);
    std::vector<Entry> entries = list_files(folder, is_entry_name);
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
        return std::tie(a.used.tv_sec, a.used.tv_nsec) < std::tie(b.used.tv_sec, b.used.tv_nsec);
    });
    std::uint64_t bytes = total(entries).bytes;
    for (const Entry& entry : entries) {
        if (bytes <= keep_bytes) break;
        remove(folder, entry);
        bytes -= entry.bytes;
    }
}

// Not on every hit: on a shared file system that would be a write from each rank.
void mark_used(const File& entry, const struct stat& status) {
    constexpr time_t resolution_seconds = 60;
    if (status.st_mtim.tv_sec >= std::time(nullptr) - resolution_seconds) return;
    ::futimens(entry.descriptor(), nullptr);
}

std::optional<Bytes> read_entry(const File& folder, const Hash& key) {
    const File entry(folder, entry_name(key), O_RDONLY | guarded);
    const struct stat status = entry.status();
    if (!is_trusted_file(status)) return std::nullopt;
    Bytes bytes = entry.read_all(max_entry_bytes);
    const std::size_t size = bytes.size() - std::min(bytes.size(), seal(key, {}).size());
    if (as_text(bytes).substr(size) != seal(key, ByteView(bytes).first(size))) return std::nullopt;
    mark_used(entry, status);
    bytes.resize(size);
    return bytes;
}

std::uint64_t monotonic_ms() {
    timespec now{};
    ::clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<std::uint64_t>(now.tv_sec * 1000 + now.tv_nsec / 1'000'000);
}

}  // namespace

// Polled, since F_SETLKW has no timeout and a holder may sit in a debugger.
DiskCache::Lease::Lease(File file, const Hash& key, std::uint32_t timeout_ms)
    : file_(std::move(file)) {
    constexpr long longest_pause_ns = 50'000'000;
    const struct stat status = file_.status();
    device_ = status.st_dev;
    inode_ = status.st_ino;
    // A byte of its own for each key, so keys that share a file do not wait for each other.
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_start = static_cast<off_t>(key.low() & 0x3fffffff);
    range.l_len = 1;

    const std::uint64_t deadline = monotonic_ms() + timeout_ms;
    timespec pause{0, 1'000'000};
    while (owns_descriptor()) {
        held_ = ::fcntl(file_.descriptor(), F_SETLK, &range) == 0;
        const bool busy = !held_ && (errno == EACCES || errno == EAGAIN || errno == EINTR);
        if (!busy || monotonic_ms() >= deadline) return;
        ::nanosleep(&pause, nullptr);
        pause.tv_nsec = std::min(2 * pause.tv_nsec, longest_pause_ns);
    }
}

DiskCache::Lease& DiskCache::Lease::operator=(Lease&& other) noexcept {
    Lease previous(std::move(other));
    std::swap(file_, previous.file_);
    std::swap(device_, previous.device_);
    std::swap(inode_, previous.inode_);
    std::swap(held_, previous.held_);
    return *this;
}

DiskCache::Lease::~Lease() {
    if (!owns_descriptor()) file_.release();
}

// The application may have closed it, and opened a file of its own under the same number.
bool DiskCache::Lease::owns_descriptor() const {
    struct stat status {};
    return file_ && ::fstat(file_.descriptor(), &status) == 0 && status.st_dev == device_ &&
           status.st_ino == inode_;
}

DiskCache::DiskCache(std::string dir, std::uint64_t max_bytes)
    : dir_(std::move(dir)), max_bytes_(max_bytes) {
    // With a slash at the end, O_NOFOLLOW would follow.
    while (dir_.size() > 1 && dir_.ends_with('/')) dir_.pop_back();
}

std::optional<Bytes> DiskCache::load(const Hash& key) const {
    const File folder = open_folder(dir_);
    if (!folder) return std::nullopt;
    try {
        return read_entry(folder, key);
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
}

void DiskCache::store(const Hash& key, ByteView payload) const {
    const std::uint64_t headroom = max_bytes_ / 8;
    const std::string trailer = seal(key, payload);
    const std::uint64_t size = blocks(payload.size() + trailer.size());
    if (size * block_bytes > std::min<std::uint64_t>(max_bytes_ - headroom, max_entry_bytes))
        return;

    const File folder = create_folder(dir_);
    const File growth = open_bookkeeping(folder, "growth");
    folder.write_atomically(entry_name(key), payload, as_bytes(trailer));
    growth.write_all(Bytes(size));
    if (static_cast<std::uint64_t>(growth.status().st_size) * block_bytes <= headroom) return;
    // First, so that what others store meanwhile is either listed by the sweep or counted anew.
    if (::ftruncate(growth.descriptor(), 0) != 0) throw_errno("truncate", growth.path());
    sweep(folder, max_bytes_ - headroom);
}

// Closing a file drops all of a process's locks on it. With 256 files, two threads' leases
// rarely share one; when they do, the cost is at most one build done twice.
DiskCache::Lease DiskCache::lease(const Hash& key, std::uint32_t timeout_ms) const {
    const std::string name = key.hex().substr(0, 2) + ".lock";
    return {open_bookkeeping(create_folder(dir_), name), key, timeout_ms};
}

DiskCache::Usage DiskCache::usage() const {
    const File folder = open_folder(dir_);
    return folder ? total(list_files(folder, is_entry_name)) : Usage{};
}

// Lock files stay: a running job may hold one.
DiskCache::Usage DiskCache::clear() const {
    const File folder = open_folder(dir_);
    if (!folder) return {};
    remove_abandoned(folder);
    const std::vector<Entry> entries = list_files(folder, is_entry_name);
    for (const Entry& entry : entries) remove(folder, entry);
    return total(entries);
}

}  // namespace zeshim
