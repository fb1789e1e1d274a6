#pragma once

#include <array>
#include <atomic>
#include <string>

#include "base/hash.hpp"
#include "base/line_file.hpp"
#include "base/lock.hpp"
#include "formats/log/writer.hpp"
#include "policies/config/running_jobs.hpp"

namespace zeshim {

// This process's log. While the file cannot be written, records wait and the user is warned once.
class LogFile {
public:
    // The last part of the size limit is kept for the launch statistics at exit.
    enum class Room : bool { ordinary, reserve };

    void open(std::string dir, std::uint64_t max_bytes, std::string run, log::Process process);

    bool enabled() const noexcept { return enabled_; }
    bool full() const noexcept { return full_; }

    // Returns whether the last write failed.
    bool stalled() const noexcept { return stalled_; }

    template <typename Record>
    std::string line(const Record& record) const {
        return log::to_line(stamp(), record);
    }

    template <typename Record>
    void write(const Record& record) {
        if (enabled()) write_lines(line(record));
    }

    // Writes the note unless an equal one was written recently.
    void write_once(const log::Note& note);
    void write_lines(std::string_view lines, Room room = Room::ordinary);
    // Tries again to write what is waiting.
    void retry();
    // Ends the log at exit. A forked child that has logged nothing leaves no file.
    void finish();
    // Logs a failing `exit` status, after `finish`.
    void note_status(int status);

    // Returns true unless the key was seen recently. This keeps repeats out of the log in constant
    // memory.
    bool is_news(const Hash& key) noexcept;

    // Makes a forked child start its own file at its first record. Call it before the child's locks
    // are freed.
    void forget_file() noexcept;

private:
    log::Stamp stamp() const;
    std::string warning_line(const char* reason, const std::string& detail) const;
    void add(std::string_view lines, Room room);
    File open_file();
    void write_waiting();
    void flush();
    void forget_recent() noexcept;

    Lock lock_;
    std::atomic<bool> enabled_ = false;
    std::atomic<bool> full_ = false;
    std::atomic<bool> stalled_ = false;
    std::string dir_;
    std::uint64_t max_bytes_ = 0;
    log::Process process_;
    log::Stamp stamp_;

    RunningMark running_;
    LineFile file_;
    std::uint64_t lost_records_ = 0;  // since the last note about lost records
    bool warned_ = false;
    bool finished_ = false;
    std::array<std::atomic<std::uint64_t>, 4096> recent_{};
};

}  // namespace zeshim
