#include "base/shared_cache.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/clock.hpp"
#include "base/disk_cache.hpp"

namespace zeshim {
namespace {

// Writers that find no locks may leave one pack each, and a reader holds a descriptor for each.
constexpr std::size_t max_open_packs = 128;

std::string pack_prefix() { return fmt::format("zeshim-{}-", cache_version); }

std::vector<std::string> newest_packs_first(const File& folder) {
    std::vector<std::string> names = folder.list();
    std::erase_if(names, [](const std::string& name) { return !is_pack_name(name); });
    std::ranges::sort(names, std::greater{});
    return names;
}

// An access list that lets another user write shows in the group's bits.
bool others_can_write(const struct stat& status) {
    return (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
}

}  // namespace

std::string new_pack_name() {
    return fmt::format("{}{:016x}-{}.pack", pack_prefix(), nanoseconds_since_epoch(), ::gettid());
}

bool is_pack_name(std::string_view name) {
    return name.starts_with("zeshim-") && name.ends_with(".pack");
}

File open_shared_folder(const std::string& dir) {
    File folder(dir, O_RDONLY | O_DIRECTORY);
    if (others_can_write(folder.status())) distrust(dir, "others than its owner can write to it");
    for (std::string above = real_path(dir); above.starts_with('/') && above != "/";) {
        above = parent_path(above);
        struct stat status {};
        if (::stat(above.c_str(), &status) == 0 &&
            (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
            distrust(dir, fmt::format("anyone can replace what is in {}", above));
    }
    return folder;
}

SharedCache::SharedCache(std::string dir) : dir_(std::move(dir)) {
    // Each further try follows a writer's merge, and the shards of a job may all end at once.
    constexpr int most_tries = 100;
    try {
        for (int tries = 1; !open_packs() && tries < most_tries; ++tries) {
            packs_.clear();
            damaged_packs_.clear();
            troubles_.clear();
        }
    } catch (const std::system_error& error) {
        troubles_.push_back({Trouble::Kind::unusable, error.what()});
    }
}

// Returns false if a writer has merged packs meanwhile. A listing is no snapshot, and may then lack
// both the old pack and the new one.
bool SharedCache::open_packs() {
    const File folder = open_shared_folder(dir_);
    const std::vector<std::string> listed = newest_packs_first(folder);
    std::vector<std::string> names = listed;
    std::erase_if(names, [prefix = pack_prefix()](const std::string& name) {
        return !name.starts_with(prefix);
    });
    if (!listed.empty() && names.empty()) {
        troubles_.push_back(
            {Trouble::Kind::other_version, dir_ + " was prepared by another release of zeshim"});
    }
    if (names.size() > max_open_packs) {
        troubles_.push_back({Trouble::Kind::unusable,
                             fmt::format("{} has more than {} packs; zeshim prepare merges them",
                                         dir_, max_open_packs)});
        names.resize(max_open_packs);
    }

    for (const std::string& name : names) {
        try {
            open_pack(folder, name);
        } catch (const FormatError& error) {
            troubles_.push_back({Trouble::Kind::damaged, error.what()});
            damaged_packs_.push_back(dir_ + '/' + name);
        } catch (const std::system_error& error) {
            troubles_.push_back({Trouble::Kind::unusable, error.what()});
        }
    }
    return newest_packs_first(folder) == listed;
}

void SharedCache::open_pack(const File& folder, const std::string& name) {
    File file(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const struct stat status = file.status();
    if (!S_ISREG(status.st_mode)) distrust(file.path(), "it is no regular file");
    if (others_can_write(status) || (status.st_uid != folder.status().st_uid && status.st_uid != 0))
        distrust(file.path(), "others than the folder's owner can write to it");
    packs_.emplace_back(std::move(file));
}

bool SharedCache::find(const Hash& key, const Taker& take, std::optional<Trouble>& trouble) const {
    const auto unless_damaged = [&](const auto& read) -> std::optional<decltype(read())> {
        try {
            return read();
        } catch (const FormatError& error) {
            trouble = {Trouble::Kind::damaged, error.what()};
            return std::nullopt;
        }
    };
    for (const Pack& pack : packs_) {
        if (!pack.is_open())
            throw std::system_error(EBADF, std::generic_category(), "cannot read " + pack.path());
        const auto records = unless_damaged([&] { return pack.find(key); });
        if (!records) continue;
        for (const PackRecord& record : *records) {
            auto payload = unless_damaged([&] { return pack.read(record); });
            if (payload && take(std::move(*payload))) return true;
        }
    }
    return false;
}

DiskCache::Usage SharedCache::usage() const {
    DiskCache::Usage sum;
    for (const Pack& pack : packs_) {
        sum.entries += pack.entry_count();
        sum.bytes += pack.file_bytes();
    }
    return sum;
}

bool SharedCache::has(const Hash& key) const {
    return std::ranges::any_of(packs_, [&](const Pack& pack) {
        try {
            return !pack.find(key).empty();
        } catch (const std::runtime_error&) {
            return false;
        }
    });
}

}  // namespace zeshim
