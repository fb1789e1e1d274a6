#include "base/publishing.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "base/clock.hpp"
#include "base/file_lock.hpp"
#include "base/shared_cache.hpp"

namespace zeshim {
namespace {

void remove_pack(const std::string& path) {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT) throw_errno("remove", path);
}

// The lock only keeps the packs few. Without it nothing is lost, since a pack is removed only once
// a new one holds its entries.
FileLock wait_for_turn(const File& folder) {
    constexpr double longest_wait_ms = 600e3;
    const File file(folder, "lock", O_RDWR | O_CREAT | O_NOFOLLOW);
    const timespec pause = to_timespec(50);
    for (const double start_ms = milliseconds(); milliseconds_since(start_ms) < longest_wait_ms;) {
        if (auto lock = FileLock::try_lock(file, {}, FileLock::Kind::exclusive))
            return std::move(*lock);
        nanosleep(&pause, nullptr);
    }
    return {};
}

// A pack under a temporary name, which is removed unless it gets its real one.
class PackDraft {
public:
    explicit PackDraft(const File& folder)
        : folder_(folder), file_(folder, temporary_name(), O_WRONLY | O_CREAT | O_EXCL) {}
    PackDraft(const PackDraft&) = delete;
    PackDraft& operator=(const PackDraft&) = delete;
    ~PackDraft() { ::unlink(file_.path().c_str()); }

    std::uint64_t bytes() const { return static_cast<std::uint64_t>(file_.status().st_size); }
    PackWriter& writer() { return writer_; }

    // It reaches the disk first, since the packs that it replaces are removed next.
    void commit() {
        writer_.finish();
        const std::string path = folder_.path() + '/' + new_pack_name();
        if (::fchmod(file_.descriptor(), 0644) != 0 || ::fsync(file_.descriptor()) != 0 ||
            ::rename(file_.path().c_str(), path.c_str()) != 0)
            throw_errno("create", path);
    }

private:
    const File& folder_;
    File file_;
    PackWriter writer_{file_};
};

// Damaged entries are left behind.
void copy_entries(const Pack& pack, PackWriter& writer) {
    for (const PackRecord& record : pack.records()) {
        try {
            writer.add(record.key, pack.read(record));
        } catch (const FormatError&) {
            continue;
        }
    }
}

}  // namespace

void create_shared_folder(const std::string& dir) {
    if (::access(parent_path(dir).c_str(), F_OK) != 0) create_shared_folder(parent_path(dir));
    if (::mkdir(dir.c_str(), 0755) == 0) {
        // The user's umask is for private files, and this folder is for others to read.
        if (::chmod(dir.c_str(), 0755) != 0) throw_errno("create", dir);
    } else if (errno != EEXIST) {
        throw_errno("create", dir);
    }
    open_shared_folder(dir);
    if (::access(dir.c_str(), W_OK) != 0) throw_errno("write to", dir);
}

// The new pack takes in the newest ones while they are small beside it. So a cache has few packs,
// and each entry is copied only a few times however many shards publish.
void publish(const std::string& dir, const std::function<void(PackWriter&)>& fill) {
    constexpr std::uint64_t always_merged_bytes = std::uint64_t{64} << 20;
    const File folder = open_shared_folder(dir);
    remove_abandoned_files(folder);
    PackDraft draft(folder);
    fill(draft.writer());

    const FileLock turn = wait_for_turn(folder);
    const SharedCache earlier(dir);
    std::vector<std::string> replaced = earlier.damaged_packs();
    for (const Pack& pack : earlier.packs()) {
        if (pack.file_bytes() > std::max(always_merged_bytes, 2 * draft.bytes())) break;
        copy_entries(pack, draft.writer());
        replaced.push_back(pack.path());
    }
    draft.commit();
    for (const std::string& path : replaced) remove_pack(path);
}

DiskCache::Usage clear_shared(const std::string& dir) {
    const File folder = open_shared_folder(dir);
    const DiskCache::Usage held = SharedCache(dir).usage();
    for (const std::string& name : folder.list()) {
        if (is_pack_name(name)) remove_pack(folder.path() + '/' + name);
    }
    return held;
}

}  // namespace zeshim
