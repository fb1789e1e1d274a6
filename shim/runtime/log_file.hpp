#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <string>

#include "formats/file.hpp"
#include "formats/hash.hpp"
#include "formats/log/writer.hpp"
#include "shim/runtime/lock.hpp"

namespace zeshim {

// This process's log. The file is opened for each write, so an application that closes or reuses
// descriptors meets none of the shim's. If it cannot be written, that costs one warning.
class LogFile {
public:
    // The last part of the size limit is kept for the launch statistics at exit.
    enum class Room : bool { ordinary, reserve };

    void open(std::string dir, std::uint64_t max_bytes, log::Process process);

    bool enabled() const noexcept { return enabled_; }
    bool full() const noexcept { return full_; }

    template <typename Record>
    std::string line(const Record& record) const {
        return log::to_line(stamp(), record);
    }

    template <typename Record>
    void write(const Record& record) {
        if (enabled()) write_lines(line(record));
    }

    void write_lines(std::string_view lines, Room room = Room::ordinary);

    // True unless the same key came recently. It keeps repeats out of the log in constant memory.
    bool is_news(const Hash& key) noexcept;

    // In a forked child, whose first record starts a file of its own.
    void forget_file() noexcept;

private:
    log::Stamp stamp() const;
    File create_file();
    File reopen_file();
    void append(std::string_view lines, Room room);

    Lock lock_;
    std::atomic<bool> enabled_ = false;
    std::atomic<bool> full_ = false;
    std::string dir_;
    std::uint64_t max_bytes_ = 0;
    log::Process process_;
    log::Stamp stamp_;

    bool created_ = false;
    std::string path_;
    ino_t inode_ = 0;
    std::uint64_t written_ = 0;
    std::array<std::atomic<std::uint64_t>, 4096> recent_{};
};

}  // namespace zeshim
