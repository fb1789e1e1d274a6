#include "shim/log/log_file.hpp"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <system_error>
#include <utility>

#include "base/clock.hpp"
#include "base/warning.hpp"
#include "formats/encoding.hpp"
#include "policies/config/environment.hpp"
#include "shim/log/log_folder.hpp"

namespace zeshim {
namespace {

// The whole lines at the start of `lines` that fit.
std::string_view fitting_lines(std::string_view lines, std::uint64_t room) {
    if (lines.size() <= room) return lines;
    return lines.substr(0, lines.substr(0, room).rfind('\n') + 1);
}

}  // namespace

void LogFile::open(std::string dir, std::uint64_t max_bytes, std::string run,
                   log::Process process) {
    dir_ = std::move(dir);
    max_bytes_ = max_bytes;
    process_ = std::move(process);
    utsname system{};
    uname(&system);
    process_.host = system.nodename;
    process_.parent_pid = getppid();
    process_.logs_exit = true;
    stamp_ = {.run = std::move(run),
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

std::string LogFile::warning_line(const char* reason, const std::string& detail) const {
    return line(log::Note{.reason = reason, .detail = detail});
}

void LogFile::write_once(const log::Note& note) {
    if (is_news(Hash().add(fields::encode(note)))) write(note);
}

void LogFile::add(std::string_view lines, Room room) {
    const std::uint64_t limit = room == Room::reserve ? max_bytes_ : max_bytes_ / 8 * 7;
    const std::string_view part = fitting_lines(lines, limit - std::min(limit, file_.size()));
    if (!file_.add(part)) {
        lost_records_ += std::ranges::count(lines, '\n');
    } else if (part.size() != lines.size() && !full_) {
        full_ = file_.add(warning_line(
            "log_full",
            "the log reached log.max_size_mb; only some final launch statistics follow"));
    }
}

File LogFile::open_file() {
    if (File file = file_.created() ? file_.reopen() : File()) return file;

    if (!running_) running_ = RunningMark(dir_, stamp_.run);
    const File folder = open_log_folder(dir_, stamp_.rank.value_or(0) == 0 && !stalled_);
    std::string first_lines = file_.created() ? "" : line(process_);
    if (file_.has_written()) {
        first_lines =
            line(process_) + warning_line("log_gap", "the earlier part of this log was removed");
        forget_recent();
    }
    return file_.create(
        folder, fmt::format("{}.{}.{}", stamp_.run, safe_file_name(process_.host), stamp_.pid),
        first_lines);
}

void LogFile::write_waiting() {
    const File file = open_file();
    file_.write_waiting(file);
    if (lost_records_ == 0) return;
    file_.add(warning_line(
        "log_gap",
        fmt::format("{} records were lost while the log could not be written", lost_records_)));
    lost_records_ = 0;
    forget_recent();
    file_.write_waiting(file);
}

void LogFile::flush() {
    try {
        write_waiting();
        stalled_ = false;
    } catch (const std::bad_alloc&) {
        file_.keep_whole_lines();
        stalled_ = true;
    } catch (const std::system_error& error) {
        file_.keep_whole_lines();
        stalled_ = true;
        // An application that is out of descriptors usually frees some at once.
        const bool is_brief = error.code() == std::errc::too_many_files_open && !finished_;
        if (!is_brief && !std::exchange(warned_, true)) {
            warn(fmt::format("no log while this lasts: {}", error.what()));
        }
    }
}

void LogFile::write_lines(std::string_view lines, Room room) {
    const std::lock_guard guard(lock_);
    if (!enabled_ || (full_ && room == Room::ordinary)) return;
    add(lines, room);
    flush();
}

void LogFile::retry() {
    const std::lock_guard guard(lock_);
    if (stalled_) flush();
}

void LogFile::finish() {
    const std::lock_guard guard(lock_);
    if (!file_.created() && !stalled_) return;
    const bool is_first = !std::exchange(finished_, true);
    // First, so that no record of loss comes after the one that says all is written.
    if (stalled_) flush();
    if (is_first && lost_records_ == 0 && file_.add(line(log::Exit{}))) flush();
}

void LogFile::note_status(int status) {
    const std::lock_guard guard(lock_);
    const log::Failure failure{.exit_code = static_cast<std::uint8_t>(status)};
    if (failure.exit_code != 0 && finished_ && file_.add(line(failure))) flush();
}

void LogFile::forget_recent() noexcept {
    for (auto& key : recent_) key.store(0, std::memory_order_relaxed);
}

bool LogFile::is_news(const Hash& key) noexcept {
    return enabled() && recent_[key.low() % recent_.size()].exchange(key.low()) != key.low();
}

void LogFile::forget_file() noexcept {
    process_.parent_pid = std::exchange(stamp_.pid, getpid());
    if (lock_.try_lock()) {
        file_ = {};
        lock_.unlock();
    } else {
        // Another thread was changing the old one, so that is left as it is.
        std::construct_at(&file_);
    }
    lost_records_ = 0;
    full_ = stalled_ = finished_ = false;
    forget_recent();
}

}  // namespace zeshim
