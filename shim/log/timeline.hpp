#pragma once

#include "policies/config/settings.hpp"
#include "shim/log/log_file.hpp"

namespace zeshim {

// The spans of this process. They wait in memory, so that one costs its caller no file.
class Timeline {
public:
    explicit Timeline(LogFile& log) : log_(log) {}

    void open(const Settings& settings);
    void add(const log::Span& span);
    void flush();
    // In a forked child: the parent writes what is waiting.
    void forget() noexcept;

private:
    LogFile& log_;
    std::uint64_t max_bytes_ = 0;
    // These three under tables_lock.
    std::uint64_t bytes_ = 0;
    std::string waiting_;
    bool is_cut_ = false;
};

}  // namespace zeshim
