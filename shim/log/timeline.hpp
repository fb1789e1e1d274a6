#pragma once

#include "policies/config/settings.hpp"
#include "shim/log/log_file.hpp"

namespace zeshim {

// This process's spans. They wait in memory, so that adding a span seldom touches a file.
class Timeline {
public:
    explicit Timeline(LogFile& log) : log_(log) {}

    void open(const Settings& settings);
    void add(const log::Span& span);
    void flush();
    // Drops the waiting spans in a forked child, since the parent writes them.
    void forget() noexcept;

private:
    LogFile& log_;
    std::uint64_t max_bytes_ = 0;
    // These three members are under tables_lock.
    std::uint64_t bytes_ = 0;
    std::string waiting_;
    bool is_cut_ = false;
};

}  // namespace zeshim
