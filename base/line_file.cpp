#include "base/line_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace zeshim {
namespace {

constexpr int append_flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK;

}  // namespace

bool LineFile::add(std::string_view lines) {
    if (waiting_.size() >= max_waiting_bytes) return false;
    waiting_ += lines;
    waiting_.reserve(waiting_.size() + 1);  // so that keep_whole_lines needs no memory
    return true;
}

File LineFile::create(const File& folder, const std::string& stem, std::string_view first_lines) {
    std::string content(first_lines);
    content.append(waiting_, ends_in_line_ ? waiting_.find('\n') + 1 : 0);
    // After exec, the same process comes back for a second file.
    constexpr int max_files_for_one_stem = 1000;
    for (int number = 0;; ++number) {
        try {
            const std::string name = number == 0 ? stem : fmt::format("{}.{}", stem, number);
            File file(folder, name + ".jsonl", append_flags | O_CREAT | O_EXCL);
            inode_ = file.status().st_ino;
            path_ = file.path();
            written_ = 0;
            ends_in_line_ = false;
            waiting_ = std::move(content);
            return file;
        } catch (const std::system_error& error) {
            if (error.code() != std::errc::file_exists || number == max_files_for_one_stem) throw;
        }
    }
}

File LineFile::reopen() const {
    try {
        File file(path_, append_flags);
        const struct stat status = file.status();
        if (status.st_ino == inode_ && std::cmp_greater_equal(status.st_size, written_))
            return file;
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
    return {};
}

void LineFile::write_waiting(const File& file) {
    file.write_all(as_bytes(waiting_));
    written_ += waiting_.size();
    ends_in_line_ = false;
    std::string().swap(waiting_);
}

// By path, since the failure may have been a lack of descriptors.
void LineFile::keep_whole_lines() noexcept {
    struct stat status {};
    if (waiting_.empty() || lstat(path_.c_str(), &status) != 0 || status.st_ino != inode_ ||
        std::cmp_less(status.st_size, written_)) {
        return;
    }
    const std::size_t arrived = std::min<std::uint64_t>(status.st_size - written_, waiting_.size());
    const std::size_t ending = std::string_view(waiting_).substr(0, arrived).rfind('\n');
    const std::size_t kept = ending == std::string::npos ? 0 : ending;
    const bool takes_back_ending = ending == std::string::npos && has_written() && !ends_in_line_;

    if (truncate(path_.c_str(), static_cast<off_t>(written_ + kept - takes_back_ending)) != 0) {
        if (arrived != 0) ends_in_line_ = waiting_[arrived - 1] != '\n';
        waiting_.erase(0, arrived);
        written_ += arrived;
        return;
    }
    waiting_.erase(0, kept);
    if (takes_back_ending) waiting_.insert(waiting_.begin(), '\n');
    written_ = written_ + kept - takes_back_ending;
    ends_in_line_ = has_written();
}

}  // namespace zeshim
