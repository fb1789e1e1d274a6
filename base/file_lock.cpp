#include "base/file_lock.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace zeshim {
namespace {

struct flock byte_of(const Hash& key, short type) {
    struct flock range {};
    range.l_type = type;
    range.l_start = static_cast<off_t>(key.low() & 0x3fffffff);
    range.l_len = 1;
    return range;
}

}  // namespace

std::optional<FileLock> FileLock::try_lock(const File& file, const Hash& key, Kind kind) {
    struct flock range = byte_of(key, kind == Kind::shared ? F_RDLCK : F_WRLCK);
    if (::fcntl(file.descriptor(), F_OFD_SETLK, &range) != 0) {
        if (errno == EACCES || errno == EAGAIN) return std::nullopt;
        return FileLock();
    }
    FileLock lock;
    void* const mapping = ::mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.descriptor(), 0);
    if (mapping == MAP_FAILED) return lock;
    lock.mapping_ = {mapping, Unmap{kind == Kind::exclusive ? ::getpid() : 0}};
    if (kind == Kind::exclusive) ::madvise(mapping, 1, MADV_DONTFORK);
    return lock;
}

std::optional<bool> FileLock::is_locked(const File& file, const Hash& key) {
    struct flock range = byte_of(key, F_WRLCK);
    if (::fcntl(file.descriptor(), F_OFD_GETLK, &range) != 0) return std::nullopt;
    return range.l_type != F_UNLCK;
}

void FileLock::Unmap::operator()(void* mapping) const {
    if (owner == 0 || owner == ::getpid()) ::munmap(mapping, 1);
}

}  // namespace zeshim
