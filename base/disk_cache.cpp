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

// Never blocks on a planted pipe.
constexpr int safe_flags = O_NOFOLLOW | O_NONBLOCK;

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
    File file(folder, name, O_RDWR | O_CREAT | O_APPEND | safe_flags);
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

void sweep(const File& folder, std::uint64_t keep_bytes) {
    remove_abandoned_files(folder);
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
    const File entry(folder, entry_name(key), O_RDONLY | safe_flags);
    const struct stat status = entry.status();
    if (!is_trusted_file(status)) return std::nullopt;
    Bytes bytes = entry.read_all(max_entry_bytes);
    const std::size_t size = bytes.size() - std::min(bytes.size(), seal(key, {}).size());
    if (as_text(bytes).substr(size) != seal(key, ByteView(bytes).first(size))) return std::nullopt;
    mark_used(entry, status);
    bytes.resize(size);
    return bytes;
}

}  // namespace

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

bool DiskCache::touch(const Hash& key) const {
    const File folder = open_folder(dir_);
    if (!folder) return false;
    try {
        const File entry(folder, entry_name(key), O_RDONLY | safe_flags);
        const struct stat status = entry.status();
        mark_used(entry, status);
        return is_trusted_file(status);
    } catch (const std::system_error&) {
        return false;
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

std::optional<FileLock> DiskCache::try_lease(const Hash& key) const {
    const File file = open_bookkeeping(create_folder(dir_), key.hex().substr(0, 2) + ".lock");
    return FileLock::try_lock(file, key, FileLock::Kind::exclusive);
}

std::vector<Hash> DiskCache::keys() const {
    std::vector<Hash> found;
    const File folder = open_folder(dir_);
    if (!folder) return found;
    for (const std::string& name : folder.list()) {
        const auto key = Hash::from_hex(std::string_view(name).substr(0, key_digits));
        if (key && is_entry_name(name)) found.push_back(*key);
    }
    return found;
}

DiskCache::Usage DiskCache::usage() const {
    const File folder = open_folder(dir_);
    return folder ? total(list_files(folder, is_entry_name)) : Usage{};
}

// Lock files stay: a running job may hold one.
DiskCache::Usage DiskCache::clear() const {
    const File folder = open_folder(dir_);
    if (!folder) return {};
    remove_abandoned_files(folder);
    const std::vector<Entry> entries = list_files(folder, is_entry_name);
    for (const Entry& entry : entries) remove(folder, entry);
    return total(entries);
}

}  // namespace zeshim
