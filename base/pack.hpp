#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <unordered_set>
#include <vector>

#include "base/bytes.hpp"
#include "base/file.hpp"
#include "base/hash.hpp"

// A pack is one file of many entries, which never changes once it is written. It holds the entries'
// bytes, their records in the order of their buckets, the buckets and a footer. Each part has a
// checksum, and a lookup reads one part of each kind, whatever the pack's size.
namespace zeshim {

// Says where one entry lies in the pack. Several entries may have the same key.
struct PackRecord {
    Hash key;
    Hash checksum;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
};

// Reads a pack, from any number of threads at once. Damage throws FormatError, and a failure to
// read throws std::system_error. The file is not mapped, since the program would die of SIGBUS if
// the file were cut, or removed on another node.
class Pack {
public:
    explicit Pack(File file);
    Pack(const Pack&) = delete;
    Pack& operator=(const Pack&) = delete;
    ~Pack();

    const std::string& path() const { return file_.path(); }
    std::uint64_t entry_count() const { return records_; }
    std::uint64_t file_bytes() const { return static_cast<std::uint64_t>(status_.st_size); }
    // False once the application has closed the descriptor, or has given it to another file.
    bool is_open() const;

    // Returns the key's records, in the order in which they were added.
    std::vector<PackRecord> find(const Hash& key) const;
    // Returns all records, except those in damaged buckets.
    std::vector<PackRecord> records() const;
    Bytes read(const PackRecord& record) const;

private:
    std::vector<PackRecord> read_bucket(std::uint64_t index) const;

    File file_;
    struct stat status_;
    std::uint64_t records_ = 0;
    std::uint64_t records_offset_ = 0;
};

// Writes a pack to an empty file, and holds only the records in memory. Throws std::system_error.
class PackWriter {
public:
    explicit PackWriter(const File& file) : file_(file) {}

    // Skips an entry whose key and bytes the pack has already.
    void add(const Hash& key, ByteView payload);
    void finish();

private:
    const File& file_;
    std::vector<PackRecord> records_;
    std::unordered_set<std::uint64_t> checksums_;
    std::uint64_t size_ = 0;
};

}  // namespace zeshim
