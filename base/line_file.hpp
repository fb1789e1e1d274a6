#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace zeshim {

// A file of lines that outlasts a full disk: what cannot be written waits in memory. Meanwhile the
// file lacks its last line ending, which tells readers that more was due and needs no room to say.
// It is opened for each write, so an application that closes or reuses descriptors meets none.
class LineFile {
public:
    static constexpr std::size_t max_waiting_bytes = std::size_t{4} << 20;

    bool created() const { return !path_.empty(); }
    bool has_written() const { return written_ != 0; }
    // Written and waiting.
    std::uint64_t size() const { return written_ + waiting_.size(); }

    // False if too much is waiting already.
    bool add(std::string_view lines);

    // These throw std::system_error.
    // STEM.jsonl, or STEM.N.jsonl if that is taken. `first_lines` go before what is waiting.
    File create(const File& folder, const std::string& stem, std::string_view first_lines);
    // Empty if the file was removed, replaced or emptied.
    File reopen() const;
    void write_waiting(const File& file);

    // After any of them has failed: cuts the file just before its last line ending.
    void keep_whole_lines() noexcept;

private:
    std::string path_;
    ino_t inode_ = 0;
    std::uint64_t written_ = 0;
    std::string waiting_;
    bool ends_in_line_ = false;  // the rest of that line is waiting
};

}  // namespace zeshim
