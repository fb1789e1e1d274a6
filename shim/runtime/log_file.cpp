#include "shim/runtime/log_file.hpp"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "formats/text.hpp"
#include "policies/environment.hpp"
#include "shim/runtime/clock.hpp"
#include "shim/runtime/log_folder.hpp"
#include "shim/runtime/warning.hpp"

namespace zeshim {
namespace {

constexpr int append_flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK;

// The whole lines at the start of `lines` that fit.
std::string_view fitting_lines(std::string_view lines, std::uint64_t room) {
    if (lines.size() <= room) return lines;
    return lines.substr(0, lines.substr(0, room).rfind('\n') + 1);
}

}  // namespace

void LogFile::open(std::string dir, std::uint64_t max_bytes, log::Process process) {
    dir_ = std::move(dir);
    max_bytes_ = max_bytes;
    process_ = std::move(process);
    utsname system{};
    uname(&system);
    process_.host = system.nodename;
    process_.parent_pid = getppid();
    stamp_ = {.run = environment::run_id(),
              .pid = static_cast<std::uint32_t>(getpid()),
              .rank = environment::rank()};
    enabled_ = true;
    write_lines("");
}

log::Stamp LogFile::stamp() const {
    log::Stamp now = stamp_;
    now.time_ms = static_cast<std::uint64_t>(milliseconds(CLOCK_REALTIME));
    return now;
}

File LogFile::create_file() {
    const File folder = open_log_folder(dir_, stamp_.rank.value_or(0) == 0);
    const std::string stem =
        text("{}.{}.{}", stamp_.run, safe_file_name(process_.host), stamp_.pid);
    const std::string first_line = line(process_);
    // After exec, the same process comes back for a second file.
    constexpr int max_files_for_one_pid = 1000;
    for (int number = 0;; ++number) {
        try {
            const std::string name = number == 0 ? stem : text("{}.{}", stem, number);
            File file(folder, name + ".jsonl", append_flags | O_CREAT | O_EXCL);
            path_ = file.path();
            inode_ = file.status().st_ino;
            file.write_all(as_bytes(first_line));
            written_ = first_line.size();
            created_ = true;
            return file;
        } catch (const std::system_error& error) {
            if (error.code() != std::errc::file_exists || number == max_files_for_one_pid) throw;
        }
    }
}

File LogFile::reopen_file() {
    try {
        File file(path_, append_flags);
        if (file.status().st_ino == inode_) return file;
    } catch (const std::system_error& error) {
        if (error.code() != std::errc::no_such_file_or_directory) throw;
    }
    // Removed or replaced.
    for (auto& key : recent_) key = 0;
    return create_file();
}

void LogFile::append(std::string_view lines, Room room) {
    const File file = created_ ? reopen_file() : create_file();
    const std::uint64_t limit = room == Room::reserve ? max_bytes_ : max_bytes_ / 8 * 7;
    const std::string_view part = fitting_lines(lines, limit - std::min(limit, written_));
    file.write_all(as_bytes(part));
    written_ += part.size();
    if (part.size() == lines.size() || full_.exchange(true) || room == Room::reserve) return;

    const std::string notice = line(log::Note{
        .level = "warning",
        .reason = "log_full",
        .detail = "the log reached log.max_size_mb; only some final launch statistics follow"});
    file.write_all(as_bytes(notice));
    written_ += notice.size();
}

void LogFile::write_lines(std::string_view lines, Room room) {
    const std::lock_guard guard(lock_);
    if (!enabled_ || (full_ && room == Room::ordinary)) return;
    try {
        append(lines, room);
    } catch (const std::system_error& error) {
        if (error.code() == std::errc::too_many_files_open) return;  // this passes
        enabled_ = false;
        warn(text("no log: {}", error.what()));
    }
}

bool LogFile::is_news(const Hash& key) noexcept {
    return enabled() && recent_[key.low() % recent_.size()].exchange(key.low()) != key.low();
}

void LogFile::forget_file() noexcept {
    process_.parent_pid = std::exchange(stamp_.pid, getpid());
    created_ = false;
    full_ = false;
    for (auto& key : recent_) key.store(0, std::memory_order_relaxed);
}

}  // namespace zeshim
