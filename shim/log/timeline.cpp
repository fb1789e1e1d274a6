#include "shim/log/timeline.hpp"

#include <algorithm>
#include <utility>

namespace zeshim {
namespace {

constexpr std::size_t max_waiting_bytes = 32 << 10;

}  // namespace

// Never more than half of the log, whose other records matter more.
void Timeline::open(const Settings& settings) {
    max_bytes_ = std::min(std::uint64_t{settings.trace.max_size_mb} << 20,
                          std::uint64_t{settings.log.max_size_mb} << 19);
}

void Timeline::add(const log::Span& span) {
    if (max_bytes_ == 0) return;
    // Launches and waits are many, and must leave room for the span of a late build.
    const bool is_frequent = span.kind == "launch" || span.kind == "synchronize";
    std::unique_lock guard(tables_lock);
    if (is_cut_ && is_frequent) return;
    const std::string line = log_.line(span);
    if (bytes_ + line.size() <= (is_frequent ? max_bytes_ / 8 * 7 : max_bytes_)) {
        waiting_ += line;
        bytes_ += line.size();
    } else if (!is_cut_) {
        waiting_ += log_.line(log::Note{
            .reason = "trace_cut",
            .detail = "the timeline reached trace.max_size_mb, or half of log.max_size_mb"});
        is_cut_ = true;
    }
    const bool is_due = waiting_.size() >= max_waiting_bytes;
    guard.unlock();
    if (is_due) flush();
}

void Timeline::flush() {
    std::unique_lock guard(tables_lock);
    const std::string lines = std::exchange(waiting_, {});
    guard.unlock();
    if (!lines.empty()) log_.write_lines(lines);
}

void Timeline::forget() noexcept {
    bytes_ = 0;
    waiting_.clear();
    is_cut_ = false;
}

}  // namespace zeshim
