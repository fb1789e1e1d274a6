#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "base/file.hpp"

namespace zeshim {

// A file of lines that outlasts a full disk: what cannot be written waits in memory. Meanwhile the
// file lacks its last line ending, which tells readers that more was due and takes no disk space.
// The file is opened for each write, so the application is free to close or reuse descriptors.
class LineFile {
public:
    static constexpr std::size_t max_waiting_bytes = std::size_t{4} << 20;

    bool created() const { return !path_.empty(); }
    bool has_written() const { return written_ != 0; }
    // Counts both the written and the waiting bytes.
    std::uint64_t size() const { return written_ + waiting_.size(); }

    // Returns false, and drops the lines, if too much is waiting already.
    bool add(std::string_view lines);

    // The next three functions throw std::system_error.
    // Creates STEM.jsonl, or STEM.N.jsonl if that is taken. `first_lines` go before what is
    // waiting.
    File create(const File& folder, const std::string& stem, std::string_view first_lines);
    // Returns an empty File if the file was removed, replaced or emptied.
    File reopen() const;
    void write_waiting(const File& file);

    // Cuts the file just before its last line ending. Call it when one of those three has failed.
    void keep_whole_lines() noexcept;

private:
    std::string path_;
    ino_t inode_ = 0;
    std::uint64_t written_ = 0;
    std::string waiting_;
    bool ends_in_line_ = false;  // the file ends inside a line, whose rest is waiting
};

}  // namespace zeshim
