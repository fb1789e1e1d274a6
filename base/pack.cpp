#include "base/pack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <type_traits>

#include "base/disk_cache.hpp"

namespace zeshim {
namespace {

struct Bucket {
    std::uint64_t first = 0;  // of its records
    std::uint64_t count = 0;
    std::uint64_t checksum = 0;
};

struct Footer {
    std::uint64_t records_offset = 0;
    std::uint64_t records = 0;
    std::uint64_t checksum = 0;
};

template <typename Item>
requires std::has_unique_object_representations_v<Item> std::span<std::uint8_t> storage_of(
    Item* items, std::size_t count = 1) {
    return {reinterpret_cast<std::uint8_t*>(items), count * sizeof(Item)};
}

Hash entry_checksum(const Hash& key, ByteView payload) { return Hash().add(key).add(payload); }

std::uint64_t bucket_count(std::uint64_t records) { return records / 4 + 1; }

std::uint64_t bucket_checksum(std::uint64_t index, std::span<PackRecord> records) {
    return Hash().add(index).add(storage_of(records.data(), records.size())).low();
}

std::uint64_t footer_checksum(const Footer& footer) {
    return Hash().add(cache_version).add(footer.records_offset).add(footer.records).low();
}

[[noreturn]] void report_damage(const File& file, std::string_view part) {
    throw FormatError(fmt::format("{} has a damaged {}", file.path(), part));
}

}  // namespace

Pack::Pack(File file) : file_(std::move(file)), status_(file_.status()) {
    const std::uint64_t size = file_bytes();
    Footer footer;
    if (size >= sizeof footer) file_.read_at(size - sizeof footer, storage_of(&footer));
    records_ = footer.records;
    records_offset_ = footer.records_offset;
    if (footer.checksum != footer_checksum(footer) || records_ > size / sizeof(PackRecord) ||
        records_offset_ > size ||
        size - records_offset_ != records_ * sizeof(PackRecord) +
                                      bucket_count(records_) * sizeof(Bucket) + sizeof footer) {
        throw FormatError(path() + " is cut short, or is no pack of this cache version");
    }
}

Pack::~Pack() {
    if (!is_open()) file_.release();
}

bool Pack::is_open() const {
    struct stat now {};
    return ::fstat(file_.descriptor(), &now) == 0 && now.st_dev == status_.st_dev &&
           now.st_ino == status_.st_ino;
}

std::vector<PackRecord> Pack::read_bucket(std::uint64_t index) const {
    Bucket bucket;
    file_.read_at(records_offset_ + records_ * sizeof(PackRecord) + index * sizeof bucket,
                  storage_of(&bucket));
    if (bucket.first > records_ || bucket.count > records_ - bucket.first)
        report_damage(file_, "index");
    std::vector<PackRecord> found(bucket.count);
    file_.read_at(records_offset_ + bucket.first * sizeof(PackRecord),
                  storage_of(found.data(), found.size()));
    if (bucket.checksum != bucket_checksum(index, found)) report_damage(file_, "index");
    return found;
}

std::vector<PackRecord> Pack::find(const Hash& key) const {
    std::vector<PackRecord> found = read_bucket(key.low() % bucket_count(records_));
    std::erase_if(found, [&](const PackRecord& record) { return record.key != key; });
    return found;
}

std::vector<PackRecord> Pack::records() const {
    std::vector<PackRecord> all;
    for (std::uint64_t index = 0; index < bucket_count(records_) && all.size() < records_;
         ++index) {
        try {
            std::ranges::move(read_bucket(index), std::back_inserter(all));
        } catch (const FormatError&) {
            continue;
        }
    }
    return all;
}

Bytes Pack::read(const PackRecord& record) const {
    if (record.offset > records_offset_ ||
        record.size > std::min<std::uint64_t>(records_offset_ - record.offset, max_entry_bytes))
        report_damage(file_, "index");
    Bytes payload(record.size);
    file_.read_at(record.offset, payload);
    if (entry_checksum(record.key, payload) != record.checksum) report_damage(file_, "entry");
    return payload;
}

void PackWriter::add(const Hash& key, ByteView payload) {
    const Hash checksum = entry_checksum(key, payload);
    if (!checksums_.insert(checksum.low()).second) return;
    file_.write_all(payload);
    records_.push_back({key, checksum, size_, payload.size()});
    size_ += payload.size();
}

void PackWriter::finish() {
    std::vector<Bucket> buckets(bucket_count(records_.size()));
    const auto bucket_of = [&](const PackRecord& record) {
        return record.key.low() % buckets.size();
    };
    std::ranges::stable_sort(records_, {}, bucket_of);
    for (const PackRecord& record : records_) ++buckets[bucket_of(record)].count;
    for (std::uint64_t index = 0, first = 0; index < buckets.size(); ++index) {
        Bucket& bucket = buckets[index];
        bucket.first = first;
        bucket.checksum = bucket_checksum(index, std::span(records_).subspan(first, bucket.count));
        first += bucket.count;
    }
    Footer footer{size_, records_.size()};
    footer.checksum = footer_checksum(footer);
    file_.write_all(storage_of(records_.data(), records_.size()));
    file_.write_all(storage_of(buckets.data(), buckets.size()));
    file_.write_all(storage_of(&footer));
}

}  // namespace zeshim
